package io.fenceline.plans.git;

import static io.fenceline.plans.git.TestRepo.assertValid;
import static io.fenceline.plans.git.TestRepo.cause;
import static io.fenceline.plans.git.TestRepo.fetch;
import static io.fenceline.plans.git.TestRepo.fetchOnce;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.common.io.MoreFiles;
import io.fenceline.engine.port.PlanSource;
import io.fenceline.plans.files.SourceTree;
import java.io.File;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.time.Duration;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;
import org.eclipse.jgit.revwalk.RevWalk;
import org.eclipse.jgit.util.FS;
import org.eclipse.jgit.util.SystemReader;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class HttpsGitTest {
  @TempDir static Path keys;
  private static Path ca;

  @TempDir Path dir;
  private TestRepo repo;
  private GitHttpsServer server;
  private Path token;
  private String first;

  @BeforeAll
  static void createKey() throws IOException, GeneralSecurityException {
    ca = GitHttpsServer.createKey(keys);
  }

  @BeforeEach
  void serve() throws IOException, GeneralSecurityException {
    repo = TestRepo.create(dir.resolve("repo"));
    first = repo.commitPlan("one");
    server = new GitHttpsServer(dir, keys);
    server.login = "ci:hunter2";
    token = Files.writeString(dir.resolve("token"), "hunter2\r\n");
  }

  @AfterEach
  void stop() {
    if (server != null) {
      server.close();
    }
  }

  private GitOrigin withSmallHeap(long maxObjectBytes) {
    GitOptions options = options("cache");
    return new MirroredOrigin(options, new HttpGitTransport(options), maxObjectBytes);
  }

  @Test
  void aFileTooLargeForTheHeapIsLeftOutIfTheServerCanDoThat() throws IOException {
    GitOrigin origin = withSmallHeap(1 << 20);
    origin.head(() -> false).close();
    repo.write("plans/dump.yaml", "x".repeat(2 << 20));
    repo.commit();
    assertThatThrownBy(() -> origin.head(() -> false))
        .hasMessageContaining("refs/heads/main has a file of more than 1 MiB in its history")
        .hasMessageContaining("uploadpack.allowFilter");

    repo.git("config", "uploadpack.allowFilter", "true");
    assertThat(list(origin).problems()).singleElement().asString().contains("is larger than");

    repo.git("rm", "-q", "plans/dump.yaml");
    String reverted = repo.commit();
    assertThat(list(origin).problems()).isEmpty();
    assertValid(fetchOnce(options("cache"), first), reverted, true, "one");
  }

  private static SourceTree list(GitOrigin origin) throws IOException {
    try (GitOrigin.Head head = origin.head(() -> false);
        RevWalk walk = new RevWalk(head.repository())) {
      return CommitFiles.list(walk.getObjectReader(), walk.parseCommit(head.commit()), "");
    }
  }

  @Test
  void tooManyObjectsForTheHeapAreRefused() {
    assertThatThrownBy(() -> withSmallHeap(128).head(() -> false))
        .hasMessageContaining("more than 2 Git objects");
  }

  @Test
  void theMirrorDropsWhatTheBranchNoLongerHas() throws IOException {
    byte[] asset = new byte[1 << 20];
    try (PlanSource source = new GitPlanSource(options("cache"), TestRepo.DRIVERS)) {
      for (int i = 0; i < 6; i++) {
        repo.git("reset", "-q", "--hard", first);
        new Random(i).nextBytes(asset);
        Files.write(repo.directory().resolve("asset"), asset);
        String head = repo.commit();
        assertValid(fetch(source, first), head, true, "one");
        assertThat(mirrorFiles().stream().mapToLong(File::length).sum()).isLessThan(7 << 19);
      }
    }
  }

  @Test
  void whatAKilledFetchLeftIsGoneAfterTheNextStart() throws IOException {
    assertValid(fetchOnce(options("cache"), null), first, true, "one");
    List<File> whole = mirrorFiles();
    for (String left :
        List.of("incoming_1.pack", "pack/gc_1.pack_tmp", "pack/pack-1.keep", "pack/pack-1.pack")) {
      Files.writeString(dir.resolve("cache/mirror.git/objects").resolve(left), "half");
    }

    new GitPlanSource(options("cache"), TestRepo.DRIVERS).close();

    assertThat(mirrorFiles()).hasSameElementsAs(whole);
  }

  private List<File> mirrorFiles() throws IOException {
    try (Stream<Path> files = Files.walk(dir.resolve("cache"))) {
      return files.map(Path::toFile).filter(File::isFile).toList();
    }
  }

  @Test
  void aSha256RepositoryIsNamedAsSuch() throws IOException {
    MoreFiles.deleteRecursively(repo.directory().resolve(".git"));
    repo.git("init", "-q", "-b", "main", "--object-format=sha256");
    repo.commit();

    assertThat(cause(fetchOnce(options("cache"), null))).contains("a SHA-256 repository");
    assertThat(cause(fetchOnce(anonymous(repo.directory().toString(), "cache"), null)))
        .contains("a SHA-256 repository");
  }

  @Test
  void anLfsPointerIsNamedAsSuch() throws IOException {
    repo.write(
        "plans/two.yaml",
        "version https://git-lfs.github.com/spec/v1\noid sha256:" + "0".repeat(64) + "\nsize 9\n");
    repo.commit();

    assertThat(TestRepo.refusal(fetchOnce(options("cache"), null)))
        .startsWith("plans/two.yaml:1:1: this is a Git LFS pointer");
  }

  private GitOptions anonymous(String url, String cache) {
    return GitOptions.of(url, "main", "", dir.resolve(cache)).withCaFile(ca);
  }

  private GitOptions options(String cache) {
    return anonymous(server.url(""), cache).withToken("ci", token);
  }

  @Test
  void followsPushesAndARotatedToken() throws IOException {
    try (PlanSource source = new GitPlanSource(options("cache"), TestRepo.DRIVERS)) {
      assertValid(fetch(source, null), first, true, "one");
      assertThat(fetch(source, first)).isEqualTo(new PlanSource.Unchanged());

      String second = repo.commitPlan("two");
      server.login = "ci:rotated";
      assertThat(cause(fetch(source, first)))
          .contains("refused the token")
          .doesNotContain("hunter2");
      Files.writeString(token, "rotated");
      assertValid(fetch(source, first), second, true, "one", "two");

      repo.git("branch", "-m", "trunk");
      assertThat(cause(fetch(source, second))).contains("no branch main");
      Files.delete(token);
      assertThat(cause(fetch(source, second))).contains("cannot read the token file");
    }
  }

  @Test
  void aTokenAndAnAuthoritySavedWithAByteOrderMarkWork() throws IOException {
    Files.writeString(token, "\uFEFFhunter2\r\n");
    Path marked = Files.writeString(dir.resolve("ca.pem"), "\uFEFF" + Files.readString(ca));
    assertValid(fetchOnce(options("cache").withCaFile(marked), null), first, true, "one");
  }

  @Test
  void descentIsRightWithAnOldOrAFreshCache() throws IOException {
    String accepted = repo.commitPlan("two");
    assertValid(fetchOnce(options("old"), first), accepted, true, "one", "two");
    repo.git("reset", "-q", "--hard", first);
    String rewritten = repo.commitPlan("three");
    assertValid(fetchOnce(options("old"), accepted), rewritten, false, "one", "three");
    assertValid(fetchOnce(options("fresh"), accepted), rewritten, false, "one", "three");
  }

  @Test
  void aCacheThatACrashDamagedIsMadeAgain() throws IOException {
    assertValid(fetchOnce(options("cache"), null), first, true, "one");
    Path mirror = dir.resolve("cache/mirror.git");
    for (String damaged :
        List.of("refs/fenceline/head.lock", "FETCH_HEAD.lock", "config", "refs/fenceline/head")) {
      Files.writeString(mirror.resolve(damaged), "[half");
      String next = repo.commit();
      assertValid(fetchOnce(options("cache"), first), next, true, "one");
    }
  }

  @Test
  void credentialsInTheUrlWorkAndAreNeverShown() {
    server.login = "ci:hun/ter@2";
    assertValid(
        fetchOnce(anonymous(server.url("ci:hun%2Fter@2@"), "cache"), null), first, true, "one");
    for (String url :
        List.of(
            server.url("ci:hunter3@"),
            server.url("hunter3@"),
            server.url("ci:hun/ter@2@") + "-gone")) {
      assertThat(cause(fetchOnce(anonymous(url, "cache"), null)))
          .contains(server.url(""))
          .doesNotContain("hun");
    }
    assertThat(cause(fetchOnce(anonymous(server.url(""), "cache"), null)))
        .contains("asks for credentials");
  }

  @Test
  void aRedirectIsNotFollowed() {
    server.redirects = true;
    assertThat(cause(fetchOnce(options("cache"), null))).contains("use the final URL");
    assertThat(server.paths).containsOnly("/repo/info/refs");
  }

  @Test
  void anUntrustedServerGetsNoRequestWhateverTheUsersGitConfigSays() throws IOException {
    Path home = Files.createDirectories(dir.resolve("home"));
    Files.writeString(home.resolve(".gitconfig"), "[http]\nsslVerify = false\n");
    File realHome = FS.DETECTED.userHome();
    FS.DETECTED.setUserHome(home.toFile());
    SystemReader.setInstance(null);
    try {
      assertThat(cause(fetchOnce(options("cache").withCaFile(null), null)))
          .contains("certificate is not trusted");
      assertThat(server.paths).isEmpty();
      assertThat(home.toFile().list()).containsExactly(".gitconfig");
    } finally {
      FS.DETECTED.setUserHome(realHome);
    }
  }

  @Test
  void aServerThatNeverAnswersIsUnreachable() throws IOException {
    try (ServerSocket silent = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      GitOptions options =
          anonymous("http://localhost:" + silent.getLocalPort() + "/repo", "cache")
              .withTimeout(Duration.ofSeconds(2));
      assertThat(cause(fetchOnce(options, null)))
          .containsAnyOf("timed out", "no result within 2.0 s");
    }
  }
}
