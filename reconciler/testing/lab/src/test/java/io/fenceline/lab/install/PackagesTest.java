package io.fenceline.lab.install;

import static io.fenceline.lab.install.FinishedProcess.CHECKOUT;
import static org.assertj.core.api.Assertions.assertThat;

import io.fenceline.engine.Node;
import io.fenceline.lab.support.Launcher;
import io.fenceline.lab.support.TestFiles;
import io.fenceline.testkit.Services;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What {@code bin/release} builds, installed under temporary roots. */
@Timeout(900)
class PackagesTest {
  private static final Path JAR = CHECKOUT.resolve("reconciler/cli/target/fenceline.jar");
  private static final String SETTINGS = "etc/fenceline/fenceline.yaml";

  @TempDir static Path shared;
  private static Path archive;
  private static Path deb;
  private static Path root;
  private static Path program;

  @TempDir Path directory;

  @BeforeAll
  static void releaseAndInstall() {
    Services.program("dpkg", "dpkg");
    Launcher.build();
    List<String> files = release(shared, "--jar", JAR, "out dir").succeeded().lines().toList();
    archive = Path.of(files.get(0));
    deb = Path.of(files.get(1));
    root = shared.resolve("root");
    dpkg(root, "--install", deb);
    program = root.resolve("usr/bin/fenceline");
  }

  @Test
  void thePackagesNodeRunsAndStopsAsItsUnitExpects() {
    try (InstalledService service =
        new InstalledService(directory, program, root.resolve(SETTINGS))) {
      service.assertRunsAndStops();
    }
    assertThat(Long.parseLong(InstalledService.unit("TimeoutStopSec")))
        .isGreaterThan(Node.STOP_TIMEOUT.toSeconds() + 5);
  }

  @Test
  @Tag("long")
  void afterABootSystemdIsToldOnlyOnceTheShieldHasBeenTried() {
    try (InstalledService service =
        new InstalledService(directory, program, root.resolve(SETTINGS))) {
      service.awaitActiveAt("dc1");
      service.plan.dc1().db().goDark();
      service.plan.dc1().host().goDark();
      Map<String, ?> attest = Map.of("sites", List.of("dc1"), "reason", "a blackout");
      service
          .api
          .post(InstalledService.PLAN, "failover", Map.of("to", "dc2", "attest", attest))
          .expect(202);
      service.awaitActiveAt("dc2");
      service.await("the first start is told", () -> service.timesReady() == 1);

      service.crash();
      service.plan.dc2().edge().hold("fence");
      service.start();
      service.await("the shield is rising", () -> service.plan.dc2().edge().isHolding("fence"));
      service.await("the node leads", () -> service.api.cluster().leader() != null);
      assertThat(service.timesReady()).isOne();

      service.plan.dc2().edge().release("fence");
      service.await("the second start is told", () -> service.timesReady() == 2);
    }
  }

  @Test
  void systemdFindsNoFaultInTheUnitOrItsDropIns() throws IOException {
    Path units = root.resolve("usr/lib/systemd/system");
    TestFiles.write(units.resolve("sysinit.target"), "[Unit]\n");
    TestFiles.write(
        units.resolve("postgresql@.service"), "[Service]\nExecStart=/usr/bin/fenceline\n");
    assertThat(verifyUnits().succeeded()).isEmpty();

    Path dropIn =
        TestFiles.directory(units.resolve("fenceline.service.d")).resolve("confined.conf");
    Files.copy(root.resolve("usr/share/fenceline/confined.conf"), dropIn);
    assertThat(verifyUnits().succeeded()).isEmpty();

    TestFiles.write(dropIn, "[Service]\nProtectSystem=strictly\n");
    assertThat(verifyUnits().output()).contains("strictly");
  }

  @Test
  void bashCompletesCommandsAndFlags() {
    assertThat(complete("failo")).containsExactly("failover");
    assertThat(complete("failover", "--dry")).containsExactly("--dry-run");
    assertThat(complete("token", "rev")).containsExactly("revoke");
  }

  @Test
  void anUpgradeKeepsTheSettingsAndAPurgeKeepsTheJournal() {
    assertThat(dpkg(directory, "--install", deb)).contains("systemctl enable --now fenceline");
    Path settings = TestFiles.write(directory.resolve(SETTINGS), "node: dc1\n");
    Path journal = TestFiles.write(directory.resolve("var/lib/fenceline/journal.db"), "");

    assertThat(dpkg(directory, "--install", deb)).contains("keeps its old version");
    assertThat(settings).hasContent("node: dc1");

    assertThat(dpkg(directory, "--purge", "fenceline")).contains("Keeping /var/lib/fenceline");
    assertThat(journal).exists();
    assertThat(settings).doesNotExist();
    assertThat(directory.resolve("usr/bin/fenceline")).doesNotExist();
  }

  @Test
  void onlyARemovalReleasesTheGatesAndItFailsIfTheyMayRemain() {
    assertThat(prerm("remove").succeeded()).contains("No start gate is recorded in " + directory);

    TestFiles.write(directory.resolve("journal.db"), "not a database".repeat(100));
    assertThat(prerm("upgrade").succeeded()).isEmpty();
    assertThat(prerm("remove").failed()).contains("cannot read the journal", "stays installed");
  }

  /** dpkg --root skips the release, which acts on the running host. This runs it on a directory. */
  private FinishedProcess prerm(String action) {
    String script =
        """
        fenceline() { "$program" "$@" --data-dir "$PWD"; }
        deb-systemd-invoke() { :; }
        rm() { :; }
        program=$1
        source "$0" "$2"
        """;
    Path prerm = root.resolve("var/lib/dpkg/info/fenceline.prerm");
    return FinishedProcess.in(directory, "bash", "-c", script, prerm, program, action);
  }

  @Test
  void commandsUseTheArchiveOfClassesAndARemovalTakesItAway() {
    dpkg(directory, "--install", deb);
    Path share = directory.resolve("usr/share/fenceline");
    // The package leaves this out under another root, where Java may be another too.
    FinishedProcess.in(
            directory,
            share.resolve("archive-classes"),
            share.resolve("fenceline.jar"),
            share.resolve("rehearsal"))
        .succeeded();
    assertThat(
            FinishedProcess.in(
                    directory,
                    "env",
                    "FENCELINE_JAVA_OPTS=-Xlog:class+load",
                    directory.resolve("usr/bin/fenceline"),
                    "--version")
                .succeeded())
        .contains("cli.command.Main source: shared objects file");
    dpkg(directory, "--remove", "fenceline");
    assertThat(share).doesNotExist();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "FENCELINE_JAVA_OPTS=-Xmx100m",
        "FENCELINE_JAVA_OPTS=-XX:MaxHeapSize=100m",
        "JAVA_TOOL_OPTIONS=-Xmx100m",
        "JDK_JAVA_OPTIONS=-XX:+UseParallelGC"
      })
  void theLaunchersOptionsGiveWayToAnOperators(String setting) {
    dpkg(directory, "--install", deb);
    assertThat(
            FinishedProcess.in(
                    directory,
                    "env",
                    setting,
                    directory.resolve("usr/bin/fenceline"),
                    "serve",
                    "--help")
                .succeeded())
        .contains("--etcd");
  }

  @Test
  void theChecksumsHoldAndOnlyRootReadsTheSecrets() {
    assertThat(
            FinishedProcess.in(deb.getParent(), "sha256sum", "--check", "SHA256SUMS").succeeded())
        .hasLineCount(2);
    assertThat(FinishedProcess.in(directory, "dpkg-deb", "--contents", deb).succeeded())
        .containsPattern("drwx------ root/root .* ./etc/fenceline/secrets/");
  }

  @Test
  void mistakesAreNamed() throws IOException {
    assertThat(release(directory, "--jar", "none.jar").failed()).contains("'none.jar' is no file");
    assertThat(release(directory, "--deb").failed()).contains("--deb is not an option");
    Path copy = Files.copy(program, directory.resolve("fenceline"));
    assertThat(FinishedProcess.in(directory, "bash", copy, "--version").failed())
        .contains("do not copy it");
  }

  @Test
  @Tag("long")
  void thePackageRunsTheDemo() {
    assertRunsTheDemo(program);
  }

  @Test
  @Tag("long")
  void theArchiveRunsFromAnyPrefixThroughALink() throws IOException {
    Path prefix = TestFiles.directory(directory.resolve("a prefix"));
    FinishedProcess.in(prefix, "tar", "-xf", archive, "--strip-components=1").succeeded();
    Path link =
        Files.createSymbolicLink(directory.resolve("link"), prefix.resolve("bin/fenceline"));
    assertRunsTheDemoAndServes(link, prefix.resolve(SETTINGS));
  }

  @Test
  @Tag("long")
  void aCloneRunsAndItsReleaseIsTheSameBytesEachTime() {
    FinishedProcess.in(directory, "git", "clone", CHECKOUT.toUri(), "clone").succeeded();
    Path clone = directory.resolve("clone");
    assertRunsTheDemoAndServes(
        clone.resolve("bin/fenceline"), clone.resolve("packaging/fenceline.yaml"));

    for (String out : List.of("first", "second")) {
      FinishedProcess.in(directory, clone.resolve("bin/release"), out).succeeded();
    }
    assertThat(directory.resolve("second/SHA256SUMS"))
        .hasSameTextualContentAs(directory.resolve("first/SHA256SUMS"));
  }

  private void assertRunsTheDemoAndServes(Path fenceline, Path settings) {
    assertRunsTheDemo(fenceline);
    Path home = TestFiles.directory(directory.resolve("node"));
    try (InstalledService service = new InstalledService(home, fenceline, settings)) {
      service.assertRunsAndStops();
    }
  }

  private void assertRunsTheDemo(Path fenceline) {
    assertThat(FinishedProcess.in(directory, fenceline, "demo", "--pause-seconds=0").succeeded())
        .contains("PASS");
  }

  private FinishedProcess verifyUnits() {
    return FinishedProcess.in(
        directory,
        Services.program("systemd-analyze", "systemd"),
        "verify",
        "--root=" + root,
        "fenceline.service",
        "postgresql@15-main.service");
  }

  private List<String> complete(String... words) {
    String script =
        """
        source "$0"
        COMP_WORDS=(fenceline "$@") COMP_CWORD=$# COMP_LINE="fenceline $*"
        [[ $(complete -p fenceline) =~ -F\\ ([^ ]+) ]] && "${BASH_REMATCH[1]}" 2>/dev/null
        printf '%s\\n' "${COMPREPLY[@]}"
        """;
    Path file = root.resolve("usr/share/bash-completion/completions/fenceline");
    return FinishedProcess.in(directory, "bash", "-c", script, file, List.of(words))
        .succeeded()
        .lines()
        .toList();
  }

  private static FinishedProcess release(Path in, Object... arguments) {
    return FinishedProcess.in(in, CHECKOUT.resolve("bin/release"), List.of(arguments));
  }

  /** With its database and log under the root too. Java is on this machine, and not in there. */
  private static String dpkg(Path into, String action, Object what) {
    TestFiles.directory(into.resolve("var/lib/dpkg"));
    return FinishedProcess.in(
            into,
            "dpkg",
            "--root=" + into,
            "--log=" + into.resolve("dpkg.log"),
            "--force-script-chrootless,not-root,bad-path,depends",
            action,
            what)
        .succeeded();
  }
}
