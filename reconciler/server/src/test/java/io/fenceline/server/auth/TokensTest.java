package io.fenceline.server.auth;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.fenceline.engine.store.Sha256;
import io.fenceline.model.access.PlanScope;
import io.fenceline.model.access.Token;
import io.fenceline.model.access.TokenRole;
import io.fenceline.model.plan.PlanName;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Instant;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class TokensTest {
  @TempDir Path directory;
  private TokenFile file;

  @BeforeEach
  void name() {
    file = new TokenFile(directory.resolve("tokens"));
  }

  @Test
  void theFirstStartMakesOnePrivateAdminTokenAndKeepsOnlyItsHash() throws IOException {
    TokenFile.inDataDirectory(directory);
    Path admin = TokenFile.adminTokenPath(directory);
    String secret = Files.readString(admin).strip();
    assertThat(PosixFilePermissions.toString(Files.getPosixFilePermissions(admin)))
        .isEqualTo("rw-------");
    assertThat(Files.readString(file.path())).doesNotContain(secret);

    Authenticator restarted = NoClusterTokens.authenticator(TokenFile.inDataDirectory(directory));
    assertThat(restarted.find(secret).map(Token::role)).contains(TokenRole.ADMIN);
    assertThat(restarted.find(Sha256.of(secret))).isEmpty();
  }

  @Test
  void aRevokedAdminTokenStaysRevokedAfterARestart() {
    TokenFile.inDataDirectory(directory).revoke("admin");
    assertThat(TokenFile.inDataDirectory(directory).list()).isEmpty();
  }

  @Test
  void aFileSavedOnWindowsReadsLikeACleanOne() throws IOException {
    String hash = Sha256.of("secret").toUpperCase(Locale.ROOT);
    Files.writeString(file.path(), "\uFEFFoncall\toperator  " + hash + " # pager\r\n\r\n# end\r\n");
    assertThat(NoClusterTokens.authenticator(file).find("secret").map(Token::name))
        .contains("oncall");
  }

  @Test
  void aRunningNodeFollowsTheFile() {
    String first = file.create("first", TokenRole.VIEWER);
    Authenticator node = NoClusterTokens.authenticator(file);
    String second = file.create("second", TokenRole.OPERATOR);
    assertThat(node.find(second)).isPresent();
    file.revoke("first");
    assertThat(node.find(first)).isEmpty();
  }

  @Test
  void aBadLineDisablesOnlyItsOwnToken() throws IOException {
    String workload = file.create("workload", TokenRole.VIEWER);
    Authenticator node = NoClusterTokens.authenticator(file);
    Files.writeString(file.path(), "oops\n", StandardOpenOption.APPEND);
    assertThat(node.find(workload)).isPresent();
    Files.delete(file.path());
    assertThat(node.find(workload)).isPresent();
  }

  @Test
  void aBadLineStopsAStartAndIsNamedWithoutBeingQuoted() throws IOException {
    Files.writeString(file.path(), "# mine\noncall admin fl_pasted\n");
    assertThatThrownBy(() -> NoClusterTokens.authenticator(file))
        .hasMessageContaining("tokens:2: the third word")
        .hasMessageNotContaining("fl_pasted");
  }

  @Test
  void aTokenEndsAtItsTimeWithNoChangeToTheFile() {
    Instant end = Instant.parse("2027-01-31T03:00:00Z");
    String secret = file.create("visitor", TokenRole.OPERATOR, PlanScope.ALL, end);
    AtomicReference<Instant> now = new AtomicReference<>(end.minusMillis(1));
    Authenticator node = new Authenticator(file, new NoClusterTokens(), now::get);
    assertThat(node.find(secret)).isPresent();
    assertThat(node.findExpired(secret)).isEmpty();
    now.set(end);
    assertThat(node.find(secret)).isEmpty();
    assertThat(node.findExpired(secret)).isPresent();
  }

  @ParameterizedTest
  @CsvSource({
    "erp, true",
    "erp2, false",
    "er, false",
    "ERP, false",
    "web.eu-1, true",
    "web.eu-, true",
    "webxeu-1, false",
    "my-web.eu-1, false"
  })
  void aScopeCoversExactNamesAndPrefixesThatEndInAStar(String plan, boolean covered) {
    String secret = file.create("team", TokenRole.VIEWER, TokenSyntax.plans("erp,web.eu-*"), null);
    Token read = NoClusterTokens.authenticator(file).find(secret).orElseThrow();
    assertThat(read.covers(new PlanName(plan))).isEqualTo(covered);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "plan=erp",
        "plans=",
        "plans=erp,",
        "plans=erp, web",
        "plans=*-db",
        "plans=erp plans=*",
        "expires=2027-01-31",
        "expires=",
        "erp"
      })
  void aMalformedLimitDisablesTheTokenAndNeverWidensIt(String limit) throws IOException {
    String line = "team operator " + Sha256.of("secret");
    Files.writeString(file.path(), line);
    Authenticator node = NoClusterTokens.authenticator(file);
    assertThat(node.find("secret")).isPresent();
    Files.writeString(file.path(), line + " " + limit);
    assertThat(node.find("secret")).isEmpty();
    assertThatThrownBy(file::list).hasMessageContaining("tokens:1: ");
  }

  @Test
  void aFullFileTakesNoMoreTokensButOneCanStillBeRevoked() throws IOException {
    file.create("first", TokenRole.VIEWER);
    String filler = "#".repeat((1 << 20) - (int) Files.size(file.path()) - 10);
    Files.writeString(file.path(), filler, StandardOpenOption.APPEND);
    assertThatThrownBy(() -> file.create("second", TokenRole.VIEWER)).hasMessageContaining("limit");
    file.revoke("first");
    assertThat(file.list()).isEmpty();
  }

  @Test
  void aRevokedTokenKeepsALineThatOverridesACopyOfItAndFreesItsName() throws IOException {
    String leaked = file.create("oncall", TokenRole.ADMIN);
    String before = Files.readString(file.path());
    file.revoke("oncall");
    assertThat(file.read().revoked()).isEqualTo(Map.of(Sha256.of(leaked), "oncall"));
    assertThatThrownBy(() -> file.revoke("oncall")).hasMessageContaining("no token named oncall");

    Files.writeString(file.path(), before.replace("oncall", "pasted"), StandardOpenOption.APPEND);
    String replacement = file.create("oncall", TokenRole.ADMIN);
    Authenticator node = NoClusterTokens.authenticator(file);
    assertThat(node.find(leaked)).isEmpty();
    assertThat(node.find(replacement)).isPresent();
  }

  @Test
  void aNameIsOneWordAndIsUsedOnce() {
    file.create("oncall", TokenRole.VIEWER);
    assertThatThrownBy(() -> file.create("oncall", TokenRole.ADMIN)).hasMessageContaining("revoke");
    assertThatThrownBy(() -> file.create("on call", TokenRole.ADMIN))
        .hasMessageContaining("a name is");
    assertThat(file.list()).extracting(Token::role).containsExactly(TokenRole.VIEWER);
  }
}
