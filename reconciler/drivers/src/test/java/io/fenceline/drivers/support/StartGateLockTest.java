package io.fenceline.drivers.support;

import static io.fenceline.drivers.TestHost.call;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.fenceline.driver.Deadline;
import io.fenceline.drivers.LockWaiter;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Scanner;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class StartGateLockTest {
  @TempDir Path directory;

  /** Holds the lock until its input ends, after taking it a second time and leaving that. */
  public static final class Holder {
    private Holder() {}

    public static void main(String[] arguments) {
      Path file = Path.of(arguments[0]);
      Deadline now = Deadline.after(Duration.ZERO);
      StartGateLock.withLock(
          file,
          now,
          () -> {
            System.out.println(StartGateLock.withLock(file, now, () -> "held"));
            return new Scanner(System.in, UTF_8).hasNext();
          });
    }
  }

  @Test
  void anotherProcessKeepsTheLockUntilItDies() throws Exception {
    Path file = directory.resolve("lock");
    Process holder =
        new ProcessBuilder(
                System.getProperty("java.home") + "/bin/java",
                "-cp",
                System.getProperty("java.class.path"),
                Holder.class.getName(),
                file.toString())
            .start();
    try {
      assertThat(holder.inputReader(UTF_8).readLine()).isEqualTo("held");
      assertThatThrownBy(
              () -> StartGateLock.withLock(file, Deadline.after(Duration.ofMillis(50)), () -> ""))
          .isInstanceOf(NoAnswerException.class)
          .hasMessage("another fence or permit holds " + file);
      Future<Boolean> waiter =
          LockWaiter.start(() -> StartGateLock.withLock(file, call().deadline(), () -> true));
      holder.destroyForcibly();
      assertThat(waiter.get()).isTrue();
    } finally {
      holder.destroyForcibly();
    }
  }

  @Test
  void aLinkIsNotFollowed() throws IOException {
    Path target = Files.createFile(directory.resolve("target"));
    Path link = Files.createSymbolicLink(directory.resolve("lock"), target);
    assertThatThrownBy(() -> StartGateLock.withLock(link, call().deadline(), () -> ""))
        .hasMessageStartingWith("cannot lock " + link);
  }
}
