package io.fenceline.app.tokens;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Locale;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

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
    Path admin = TokenFile.adminToken(directory);
    String secret = Files.readString(admin).strip();
    assertThat(PosixFilePermissions.toString(Files.getPosixFilePermissions(admin)))
        .isEqualTo("rw-------");
    assertThat(Files.readString(file.path())).doesNotContain(secret);

    Authenticator restarted = new Authenticator(TokenFile.inDataDirectory(directory));
    assertThat(restarted.find(secret).map(Token::role)).contains(Role.ADMIN);
    assertThat(restarted.find(Token.hash(secret))).isEmpty();
  }

  @Test
  void aRevokedAdminTokenStaysRevokedAfterARestart() {
    TokenFile.inDataDirectory(directory).revoke("admin");
    assertThat(TokenFile.inDataDirectory(directory).list()).isEmpty();
  }

  @Test
  void aFileSavedOnWindowsReadsLikeACleanOne() throws IOException {
    String hash = Token.hash("secret").toUpperCase(Locale.ROOT);
    Files.writeString(file.path(), "\uFEFFoncall\toperator  " + hash + " # pager\r\n\r\n# end\r\n");
    assertThat(new Authenticator(file).find("secret").map(Token::name)).contains("oncall");
  }

  @Test
  void aRunningNodeFollowsTheFile() {
    String first = file.create("first", Role.VIEWER);
    Authenticator node = new Authenticator(file);
    String second = file.create("second", Role.OPERATOR);
    assertThat(node.find(second)).isPresent();
    file.revoke("first");
    assertThat(node.find(first)).isEmpty();
  }

  @Test
  void aSlipInEditingCutsNobodyElseOff() throws IOException {
    String workload = file.create("workload", Role.VIEWER);
    Authenticator node = new Authenticator(file);
    Files.writeString(file.path(), "oops\n", StandardOpenOption.APPEND);
    assertThat(node.find(workload)).isPresent();
    Files.delete(file.path());
    assertThat(node.find(workload)).isPresent();
  }

  @Test
  void aBadLineStopsAStartAndIsNamedWithoutBeingQuoted() throws IOException {
    Files.writeString(file.path(), "# mine\noncall admin fl_pasted\n");
    assertThatThrownBy(() -> new Authenticator(file))
        .hasMessageContaining("tokens:2: the third word")
        .hasMessageNotContaining("fl_pasted");
  }

  @Test
  void aNameIsOneWordAndIsUsedOnce() {
    file.create("oncall", Role.VIEWER);
    assertThatThrownBy(() -> file.create("oncall", Role.ADMIN)).hasMessageContaining("revoke");
    assertThatThrownBy(() -> file.create("on call", Role.ADMIN)).hasMessageContaining("a name is");
    assertThat(file.list()).extracting(Token::role).containsExactly(Role.VIEWER);
  }
}
