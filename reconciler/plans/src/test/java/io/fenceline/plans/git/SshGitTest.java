package io.fenceline.plans.git;

import static io.fenceline.plans.git.TestRepo.assertValid;
import static io.fenceline.plans.git.TestRepo.cause;
import static io.fenceline.plans.git.TestRepo.fetch;
import static io.fenceline.plans.git.TestRepo.fetchOnce;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assertions.assertTimeoutPreemptively;

import io.fenceline.engine.port.PlanSource;
import io.fenceline.testkit.Services;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Against OpenSSH's sshd, which serves only the test's repository, on loopback. */
class SshGitTest {
  @TempDir Path dir;
  private TestRepo repo;
  private Process sshd;
  private int port;
  private String first;

  @BeforeEach
  void serve() throws IOException {
    Path program = Services.program("sshd", "openssh-server");
    repo = TestRepo.create(dir.resolve("repo"));
    first = repo.commitPlan("one");
    port = Services.freePort();
    key("host", "ed25519");
    if (Services.isRoot()) {
      // As root, sshd will not start without this empty folder, which its service normally makes.
      Files.createDirectories(Path.of("/run/sshd"));
    }
    Files.writeString(
        dir.resolve("sshd_config"),
        """
        ListenAddress 127.0.0.1:PORT
        HostKey DIR/host
        AuthorizedKeysFile DIR/client.pub
        AuthenticationMethods publickey
        DisableForwarding yes
        ForceCommand sh DIR/serve
        PidFile none
        StrictModes no
        """
            .replace("PORT", String.valueOf(port))
            .replace("DIR", dir.toString()));
    Files.writeString(dir.resolve("serve"), "exec git upload-pack " + repo.directory());
    Path log = dir.resolve("sshd.log");
    sshd =
        new ProcessBuilder(program.toString(), "-D", "-e", "-f", dir + "/sshd_config")
            .redirectErrorStream(true)
            .redirectOutput(log.toFile())
            .start();
    await()
        .atMost(Duration.ofMinutes(1))
        .untilAsserted(() -> assertThat(Files.readString(log)).contains("Server listening"));
    trust("host");
  }

  @AfterEach
  void stop() {
    if (sshd != null) {
      sshd.destroy();
      sshd.onExit().join();
    }
  }

  private Path key(String name, String type) throws IOException {
    String[] args =
        Stream.concat(Stream.of("-q", "-f", name, "-N", "", "-t"), Stream.of(type.split(" ", -1)))
            .toArray(String[]::new);
    TestRepo.run(dir, Services.program("ssh-keygen", "openssh-client"), args);
    return dir.resolve(name);
  }

  private void trust(String key) throws IOException {
    Files.writeString(
        dir.resolve("known_hosts"),
        "[127.0.0.1]:" + port + " " + Files.readString(dir.resolve(key + ".pub")));
  }

  private GitOptions options(Path key) {
    String url =
        "ssh://" + System.getProperty("user.name") + "@127.0.0.1:" + port + repo.directory();
    return GitOptions.of(url, "main", "", dir.resolve("cache"))
        .withSsh(key, dir.resolve("known_hosts"));
  }

  @ParameterizedTest
  @ValueSource(strings = {"ed25519", "ecdsa", "rsa -m PEM"})
  void followsPushes(String keyType) throws IOException {
    try (PlanSource source = new GitPlanSource(options(key("client", keyType)), TestRepo.DRIVERS)) {
      assertValid(fetch(source, null), first, true, "one");
      String second = repo.commitPlan("two");
      assertValid(fetch(source, first), second, true, "one", "two");
    }
  }

  @Test
  void anUnknownOrChangedHostIsRefusedAndNeverLearnt() throws IOException {
    try (PlanSource source =
        new GitPlanSource(options(key("client", "ed25519")), TestRepo.DRIVERS)) {
      Files.writeString(dir.resolve("known_hosts"), "");
      assertThat(cause(fetch(source, null))).contains("host key is not in");
      assertThat(dir.resolve("known_hosts")).isEmptyFile();
      trust("client");
      assertThat(cause(fetch(source, null))).contains("or has changed");
      trust("host");
      assertValid(fetch(source, null), first, true, "one");
    }
  }

  @Test
  void aFetchThatTricklesIsAbandonedAndTheNextOneWorks() throws IOException {
    GitOptions options = options(key("client", "ed25519"));
    GitOrigin origin = GitOrigin.of(options);
    String serve = Files.readString(dir.resolve("serve"));
    Path began = dir.resolve("began");
    Files.writeString(
        dir.resolve("serve"),
        "printf fff0; touch " + began + "; while printf x; do sleep 0.1; done");

    assertTimeoutPreemptively(
        Duration.ofSeconds(30),
        () -> {
          assertThatThrownBy(() -> origin.head(() -> Files.exists(began)))
              .hasMessageContaining("the fetch is abandoned");
          Files.writeString(dir.resolve("serve"), serve);
          try (GitOrigin.Head head = origin.head(() -> false)) {
            assertThat(head.commit().name()).isEqualTo(first);
          }
        });
  }

  @Test
  void aWrongKeyReadsDifferentlyFromAMissingOne() throws IOException {
    Path locked = key("client", "ed25519 -N passphrase");
    assertThat(cause(fetchOnce(options(locked), null))).contains("no passphrase");
    assertThat(cause(fetchOnce(options(key("stranger", "ed25519")), null)))
        .contains("did not accept the key");
    assertThat(cause(fetchOnce(options(dir.resolve("none")), null)))
        .contains("cannot read the SSH key file");
  }
}
