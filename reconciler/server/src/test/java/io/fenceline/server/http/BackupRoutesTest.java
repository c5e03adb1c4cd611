package io.fenceline.server.http;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.fenceline.engine.api.RestoreOptions;
import io.fenceline.engine.backup.BackupFormat;
import io.fenceline.engine.backup.BackupReader;
import io.fenceline.engine.port.StoreUnavailableException;
import io.fenceline.model.access.TokenRole;
import java.io.IOException;
import java.io.InputStream;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.Test;

class BackupRoutesTest extends ApiFixture {
  private static final String BACKUP = "/api/v1/backup";
  private static final String RESTORE = "/api/v1/restore";

  @Test
  void onlyAnAdminTakesOrRestoresABackup() throws IOException {
    problem(send("", "GET", BACKUP, ""), 401);
    problem(send(tokens.get(TokenRole.OPERATOR), "GET", BACKUP, ""), 403);
    problem(send(tokens.get(TokenRole.OPERATOR), "POST", RESTORE, backup()), 403);
    assertThat(node.restores).isEmpty();

    assertThat(post(RESTORE + "?force=true&reason=a+fire", backup()).statusCode()).isEqualTo(200);
    assertThat(node.restores).containsExactly(new RestoreOptions("a-admin", "a fire", false, true));
  }

  @Test
  void aMistypedOptionRestoresNothing() throws IOException {
    problem(post(RESTORE + "?dryrun=true", backup()), 400);
    problem(post(RESTORE + "?dry_run=maybe", backup()), 400);
    problem(post(RESTORE + "?reason=two%0Alines", backup()), 400);
    assertThat(node.restores).isEmpty();
  }

  @Test
  void aBadFileIsRefusedByItsLine() throws IOException {
    String header = backup().lines().findFirst().orElseThrow() + "\n";
    assertThat(refusal("")).isNotBlank();
    assertThat(refusal(header)).contains("line 2: the file is cut short");
    assertThat(refusal(header + "[".repeat(5000))).contains("line 2: it is cut short, or damaged");
    assertThat(refusal(header + "x".repeat(BackupFormat.MAX_LINE_BYTES + 1)))
        .contains("line 2: it is longer than the limit");
    assertThat(node.restores).isEmpty();
  }

  @Test
  void aBackupThatLosesTheStorePartWayEndsWithAnError() throws IOException {
    List<String> start = backup().lines().limit(2).toList();
    AtomicBoolean sent = new AtomicBoolean();
    node.backup =
        () ->
            sent.getAndSet(true)
                ? failedFuture(new StoreUnavailableException("no leader"))
                : completedFuture(start);

    String file = send(tokens.get(TokenRole.ADMIN), "GET", BACKUP, "").body();

    assertThatThrownBy(() -> file.lines().forEach(new BackupReader()::read))
        .hasMessage("line 3: the backup failed here: no leader");
    problem(send(tokens.get(TokenRole.ADMIN), "GET", BACKUP, ""), 503);
  }

  private String refusal(String file) {
    return problem(post(RESTORE, file), 422).path("detail").asString();
  }

  private String backup() throws IOException {
    try (InputStream in = getClass().getResourceAsStream("/formats/v1/state.backup")) {
      return new String(in.readAllBytes(), UTF_8);
    }
  }
}
