package io.fenceline.stores;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;

import io.fenceline.engine.port.Journal;
import io.fenceline.engine.port.Transaction.Write;
import io.fenceline.stores.sqlite.SqliteJournal;
import io.fenceline.stores.sqlite.SqliteStore;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.Statement;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The journal, and the handling of files that it shares with the embedded store. */
class SqliteFileTest {
  @TempDir Path directory;
  private Path file;

  /** Another process, which writes to the journal and keeps it open until its input ends. */
  static final class Holder {
    public static void main(String[] args) throws IOException {
      try (Journal journal = SqliteJournal.open(Path.of(args[0]))) {
        journal.write(List.of(new Write("held", "yes"))).join();
        System.out.println("synced");
        System.in.readAllBytes();
      }
    }
  }

  @BeforeEach
  void name() {
    file = directory.resolve("journal.db");
  }

  @Test
  void writesApplyInOrderAndAreThereAtTheNextOpen() throws IOException {
    List<CompletableFuture<Void>> writes;
    try (Journal journal = SqliteJournal.open(file)) {
      journal.write(List.of(new Write("gone", "v"), new Write("kept", "v"))).join();
      writes =
          IntStream.range(0, 200)
              .mapToObj(
                  i -> journal.write(List.of(new Write("n", "" + i), new Write("gone", null))))
              .toList();
      assertThat(journal.contents()).isEmpty();
    }
    assertThat(writes).allSatisfy(write -> assertThat(write).isCompleted());
    assertThat(contents()).isEqualTo(Map.of("kept", "v", "n", "199"));
  }

  @Test
  void aWriteAfterCloseFails() throws IOException {
    Journal journal = SqliteJournal.open(file);
    journal.close();
    assertThat(journal.write(List.of(new Write("k", "v")))).isCompletedExceptionally();
  }

  @Test
  void onlyItsOwnerCanReadAnyOfItsFiles() throws IOException {
    try (Journal journal = SqliteJournal.open(file)) {
      journal.write(List.of(new Write("k", "v"))).join();
      try (Stream<Path> files = Files.list(directory)) {
        assertThat(files.toList())
            .contains(file, directory.resolve("journal.db-wal"))
            .allSatisfy(
                each ->
                    assertThat(PosixFilePermissions.toString(Files.getPosixFilePermissions(each)))
                        .isEqualTo("rw-------"));
      }
    }
  }

  @Test
  void aTruncatedOrOverwrittenFileIsRefusedAndLeftAsItIs() throws IOException {
    try (Journal journal = SqliteJournal.open(file)) {
      journal
          .write(
              IntStream.range(0, 100).mapToObj(i -> new Write("k" + i, "v".repeat(200))).toList())
          .join();
    }
    byte[] good = Files.readAllBytes(file);
    for (int length : List.of(0, 1, 100, 4096, 8192, good.length - 4096, good.length - 1)) {
      assertDamaged(Arrays.copyOf(good, length));
    }
    for (int page = 0; page < good.length; page += 4096) {
      byte[] overwritten = good.clone();
      Arrays.fill(overwritten, page, page + 4096, (byte) 0);
      assertDamaged(overwritten);
    }
    Files.write(file, good);
    assertThat(contents()).hasSize(100);
  }

  @Test
  void aNewerSchemaIsRefused() throws Exception {
    contents();
    try (Connection connection = DriverManager.getConnection("jdbc:sqlite:" + file);
        Statement sql = connection.createStatement()) {
      sql.execute("PRAGMA user_version = 2");
    }
    assertRefused("a newer Fenceline wrote it");
  }

  @Test
  void aStoreIsNotAJournal() throws IOException {
    SqliteStore.open(file).close();
    assertRefused("not a Fenceline journal");
  }

  @Test
  void aSecondOpenIsRefusedUnderAnyName() throws IOException {
    try (Journal first = SqliteJournal.open(file)) {
      file = Files.createSymbolicLink(directory.resolve("link.db"), file);
      assertRefused("in use");
    }
  }

  @Test
  void aSecondProcessIsRefusedUntilTheFirstIsKilled() throws Exception {
    whileHeldThenKill(() -> assertRefused("in use by another process"));
    assertThat(contents()).isEqualTo(Map.of("held", "yes"));
  }

  @Test
  void aLogTruncatedAfterAKillIsNotTakenForFewerWrites() throws Exception {
    whileHeldThenKill(() -> {});
    Path log = directory.resolve("journal.db-wal");
    Files.write(log, Arrays.copyOf(Files.readAllBytes(log), 1000));
    assertThatIOException()
        .isThrownBy(() -> SqliteJournal.read(file))
        .withMessageContaining("-wal file is damaged or lost");
    assertRefused("-wal file is damaged or lost");
    assertRefused("remove " + file.toRealPath() + ".lock");
    Files.delete(directory.resolve("journal.db.lock"));
    assertThat(contents()).isEmpty();
  }

  private void whileHeldThenKill(Runnable check) throws Exception {
    Process holder =
        new ProcessBuilder(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-XX:TieredStopAtLevel=1",
                "-cp",
                System.getProperty("java.class.path"),
                Holder.class.getName(),
                file.toString())
            .redirectErrorStream(true)
            .start();
    try {
      assertThat(holder.inputReader(UTF_8).lines().anyMatch("synced"::equals)).isTrue();
      check.run();
    } finally {
      holder.toHandle().destroyForcibly();
      holder.waitFor();
    }
  }

  private void assertDamaged(byte[] bytes) throws IOException {
    Files.write(file, bytes);
    assertRefused("it is damaged");
    assertRefused("rebuilds its journal from the store");
    assertThatIOException()
        .isThrownBy(() -> SqliteJournal.read(file))
        .withMessageContaining("it is damaged");
    assertThat(file).hasBinaryContent(bytes);
  }

  private void assertRefused(String cause) {
    assertThatIOException()
        .isThrownBy(this::contents)
        .withMessageContainingAll(file.toString(), cause);
  }

  private Map<String, String> contents() throws IOException {
    try (Journal journal = SqliteJournal.open(file)) {
      return journal.contents();
    }
  }
}
