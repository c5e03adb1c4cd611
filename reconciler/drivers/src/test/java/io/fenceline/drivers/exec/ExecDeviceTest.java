package io.fenceline.drivers.exec;

import static io.fenceline.drivers.TestHost.call;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.fenceline.driver.Ability;
import io.fenceline.driver.Call;
import io.fenceline.driver.Deadline;
import io.fenceline.driver.DrillCheck;
import io.fenceline.driver.FenceState;
import io.fenceline.driver.Outcome;
import io.fenceline.driver.Perimeter;
import io.fenceline.driver.Readiness;
import io.fenceline.driver.Reading;
import io.fenceline.driver.Settings;
import io.fenceline.driver.StandbyRoute;
import io.fenceline.driver.Upstream;
import io.fenceline.drivers.TestHost;
import io.fenceline.drivers.support.ProcessTable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.FutureTask;
import java.util.function.Function;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class ExecDeviceTest {
  private static final Duration TIMEOUT = Duration.ofSeconds(60);

  @TempDir Path dir;
  private TestHost host;

  @BeforeEach
  void host() {
    host = new TestHost(dir);
  }

  private ExecDevice device(String script) throws IOException {
    return device(script, Map.of());
  }

  private ExecDevice device(String script, Map<String, Object> more) throws IOException {
    Path program =
        Files.writeString(dir.resolve("agent"), "#!/bin/sh\ncd '" + dir + "'\n" + script + "\n");
    Files.setPosixFilePermissions(program, PosixFilePermissions.fromString("rwx------"));
    Map<String, Object> settings = new HashMap<>(more);
    settings.put("command", "agent");
    return new ExecDevice(new Settings(settings), host);
  }

  @Test
  void aProgramGetsNoGateActionUnlessThePlanSaysThatItHasThem() throws IOException {
    ExecDevice device = device("echo $1 >> actions");
    assertThat(gateActions(device)).containsOnly(Outcome.Kind.UNSUPPORTED);
    assertThat(dir.resolve("actions")).doesNotExist();
    assertThat(new ExecDriver().describe(new Settings(Map.of("command", "agent"))).abilities())
        .doesNotContain(Ability.START_GATE);

    assertThat(gateActions(device("echo $1 >> actions", Map.of("start_gate", true))))
        .containsOnly(Outcome.Kind.DONE);
    assertThat(Files.readAllLines(dir.resolve("actions")))
        .containsExactly("install-gate", "permit-standby", "permit-primary", "remove-gate");
  }

  @Test
  void aPromisedGateActionThatIsMissingFails() throws IOException {
    assertThat(gateActions(device("exit 3", Map.of("start_gate", true))))
        .containsOnly(Outcome.Kind.FAILED);
  }

  private static List<Outcome.Kind> gateActions(ExecDevice device) {
    return List.of(
        device.installGate(call()).kind(),
        device.permitStandby(call()).kind(),
        device.permitPrimary(call()).kind(),
        device.removeGate(call()).kind());
  }

  private ExecDevice printing(String output) throws IOException {
    Files.writeString(dir.resolve("output"), output);
    return device("cat output");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      {"state":"FENCED","durable":true}       | FENCED     | true
      {"state":"FENCED"}                      | FENCED     | false
      {"state":"NOT_FENCED","durable":false}  | NOT_FENCED | false
      {"state":"UNKNOWN","detail":"rebooting"}| UNKNOWN    | false
      """)
  void readsACheck(String output, FenceState state, boolean durable) throws IOException {
    Reading reading = printing(output + "\r\n").check(call());
    assertThat(reading.state()).isEqualTo(state);
    assertThat(reading.durable()).isEqualTo(durable);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "",
        "FENCED",
        "[]",
        "{\"state\":\"fenced\"}",
        "{\"state\":\"ERROR\"}",
        "{\"state\":\"FENCED\",\"durable\":\"yes\"}",
        "{\"state\":\"NOT_FENCED\",\"state\":\"FENCED\"}",
        "{\"state\":\"FENCED\"}{\"state\":\"NOT_FENCED\"}",
        "{\"state\":\"FENCED\",\"error\":1}",
        "{\"state\":\"FENCED\""
      })
  void aMalformedCheckIsUnknown(String output) throws IOException {
    Reading reading = printing(output).check(call());
    assertThat(reading).isEqualTo(Reading.misconfigured(reading.detail()));
    assertThat(reading.detail()).startsWith("agent check must print");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      exit 78                    | MISCONFIGURED
      ./no-such-tool             | MISCONFIGURED
      touch tool; ./tool         | MISCONFIGURED
      exit 1                     |
      exit 3                     |
      exit 75                    |
      echo '{"state":"UNKNOWN"}' |
      """)
  void aCheckThatCannotRunIsToldFromAWorkloadThatIsDown(String script, Reading.Qualifier qualifier)
      throws IOException {
    Reading reading = device(script).check(call());
    assertThat(reading.state()).isEqualTo(FenceState.UNKNOWN);
    assertThat(reading.qualifier()).isEqualTo(qualifier);
  }

  @Test
  void aMissingSecretInterpreterOrProgramIsNoOutage() throws IOException {
    assertMisconfigured(
        device("", Map.of("secrets", Map.of("API_TOKEN", Map.of("secret", "gone")))));
    ExecDevice device = device("");
    Files.writeString(dir.resolve("agent"), "#!/bin/sh\r\necho\r\n");
    assertMisconfigured(device);
    Files.delete(dir.resolve("agent"));
    assertMisconfigured(device);
  }

  private static void assertMisconfigured(ExecDevice device) {
    Reading reading = device.check(call());
    assertThat(reading).isEqualTo(Reading.misconfigured(reading.detail()));
  }

  @Test
  void aCheckThatFailsProvesNothingWhateverItPrinted() throws IOException {
    Reading reading =
        device("echo '{\"state\":\"FENCED\"}'; echo broken >&2; exit 1").check(call());
    assertThat(reading).isEqualTo(Reading.unknown("agent check exited 1: broken"));
    assertThat(device("exit 75").check(call()).answered()).isFalse();
  }

  @Test
  void oversizedOutputIsDrainedAndRefused() throws IOException {
    Reading reading =
        device("echo '{\"state\":\"FENCED\"}'; head -c 3000000 /dev/zero | tr '\\0' ' '")
            .check(call());
    assertThat(reading.state()).isEqualTo(FenceState.UNKNOWN);
    assertThat(reading.detail()).endsWith("too much");
  }

  @ParameterizedTest
  @CsvSource({
    "0,DONE,DONE",
    "75,NO_ANSWER,NO_ANSWER",
    "3,UNSUPPORTED,UNSUPPORTED",
    "1,FAILED,FAILED",
    "65,FAILED,DIVERGED"
  })
  void exitCodes(int exit, Outcome.Kind change, Outcome.Kind standby) throws IOException {
    ExecDevice device = device("exit " + exit);
    assertThat(device.fence(call()).kind()).isEqualTo(change);
    assertThat(device.unfence(call()).kind()).isEqualTo(change);
    assertThat(device.standby(call(), false).kind()).isEqualTo(standby);
    assertThat(List.of(device.arm(call()), device.renew(call()), device.disarm(call())))
        .extracting(Outcome::kind)
        .containsOnly(change);
  }

  @ParameterizedTest
  @CsvSource({"30.0, 30", "4.5, 4.5"})
  void aSwitchIsToldItsTimeOut(double seconds, String told) throws IOException {
    ExecDevice device =
        device(
            "echo \"$* $FENCELINE_EXPIRES_SECONDS\" >> seen",
            Map.of("expires_seconds", seconds, "args", List.of("a")));
    device.arm(call());
    device.renew(call());
    device.disarm(call());
    assertThat(Files.readAllLines(dir.resolve("seen")))
        .containsExactly("arm a " + told, "renew a " + told, "disarm a " + told);
  }

  @Test
  void aRenewalPastItsDeadlineLeavesNoChildToLandItLater() throws IOException {
    ExecDevice device =
        device("sleep 600 & echo $! > p; mv p pid; wait", Map.of("expires_seconds", 3));
    await()
        .atMost(TIMEOUT)
        .until(
            () ->
                device.renew(call(Duration.ofMillis(500))).kind() == Outcome.Kind.NO_ANSWER
                    && Files.exists(dir.resolve("pid")));
    long child = Long.parseLong(Files.readString(dir.resolve("pid")).strip());
    await().atMost(TIMEOUT).until(() -> ProcessTable.find(child).isEmpty());
  }

  @Test
  void readiness() throws IOException {
    assertThat(printing("{\"ready\":true,\"lag_bytes\":12}").readiness(call()))
        .isEqualTo(new Readiness(true, 12L, "agent ready says yes"));
    assertThat(printing("{\"ready\":false,\"detail\":\"cold\"}").readiness(call()))
        .isEqualTo(Readiness.notReady("cold"));
    assertThat(device("exit 3").readiness(call()))
        .isEqualTo(new Readiness(true, null, "agent has no ready action"));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "",
        "{\"ready\":\"true\"}",
        "{\"ready\":true,\"lag\":9}",
        "{\"ready\":true,\"lag_bytes\":-1}",
        "{\"ready\":true,\"lag_bytes\":\"9\"}",
        "{\"ready\":true,\"lag_bytes\":99999999999999999999}"
      })
  void malformedReadinessIsNotReady(String output) throws IOException {
    assertThat(printing(output).readiness(call()).ready()).isFalse();
  }

  @Test
  void argumentsStayTextAndInputIsClosed() throws IOException {
    device("cat; printf '%s\\n' \"$@\" > seen", Map.of("args", List.of("a b", "$(id); *")))
        .fence(call());
    assertThat(Files.readAllLines(dir.resolve("seen"))).containsExactly("fence", "a b", "$(id); *");
  }

  @Test
  void theEnvironmentHoldsTheCallAndNothingOfTheNodes() throws IOException {
    Perimeter perimeter =
        new Perimeter(
            List.of(80, 443),
            List.of("192.0.2.0/25", "2001:db8::/64"),
            List.of("192.0.2.11"),
            List.of(new Perimeter.Allowance(List.of(), List.of(22))));
    Upstream owner = new Upstream("dc2", new Settings(Map.of()));
    device("env > seen")
        .standby(new Call("erp", "dc1", "db", 7, call().deadline(), owner, perimeter), true);
    assertThat(Files.readAllLines(dir.resolve("seen")))
        .filteredOn(
            line ->
                !line.matches(
                    "(PATH|HOME|USER|LOGNAME|LANG|LC_ALL|TZ|TMPDIR|PWD|OLDPWD|SHLVL|_)=.*"))
        .containsExactlyInAnyOrder(
            "FENCELINE_PLAN=erp",
            "FENCELINE_SITE=dc1",
            "FENCELINE_TARGET=db",
            "FENCELINE_GENERATION=7",
            "FENCELINE_OWNER=dc2",
            "FENCELINE_DISCARD_DIVERGED=true",
            "FENCELINE_SHIELD_PORTS=80 443",
            "FENCELINE_SHIELD_REJECT=192.0.2.0/25 2001:db8::/64",
            "FENCELINE_SHIELD_REPLICAS=192.0.2.11",
            "FENCELINE_SHIELD_ALLOW=[{\"from\":[],\"ports\":[22]}]");
  }

  @Test
  void aSecretReachesTheProgramAndNoMessage() throws IOException {
    Map<String, Object> secrets =
        Map.of("secrets", Map.of("API_TOKEN", host.store("api", "s3cret")));
    assertThat(device("echo \"bad token $API_TOKEN\" >&2; exit 1", secrets).fence(call()))
        .isEqualTo(Outcome.failed("agent fence exited 1: bad token ***"));
    String cutInsideTheSecret = "head -c 65532 /dev/zero; echo $API_TOKEN; exit 1";
    assertThat(device(cutInsideTheSecret, secrets).fence(call()).detail())
        .isEqualTo("agent fence exited 1");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "PATH",
        "LD_PRELOAD",
        "BASH_ENV",
        "PYTHONPATH",
        "NODE_OPTIONS",
        "SSH_ASKPASS",
        "FENCELINE_TOKEN"
      })
  void aSecretCannotChooseWhatRuns(String variable) throws IOException {
    Outcome outcome =
        device("touch ran", Map.of("secrets", Map.of(variable, host.store("s", "x"))))
            .fence(call());
    assertThat(outcome.detail()).startsWith("with.secrets cannot set " + variable);
    assertThat(dir.resolve("ran")).doesNotExist();
  }

  @Test
  void theDeadlineEndsAHungProgram() throws IOException {
    assertThat(device("sleep 600").fence(call(Duration.ofMillis(300))).kind())
        .isEqualTo(Outcome.Kind.NO_ANSWER);
  }

  @Test
  void anInterruptKillsChildrenAndOrphans() throws Exception {
    ExecDevice device =
        device("(sleep 600 & echo $! > p); sleep 600 & echo $! $$ >> p; mv p pids; wait");
    FutureTask<Outcome> outcome = new FutureTask<>(() -> device.fence(call()));
    Thread caller = new Thread(outcome);
    caller.start();
    await().atMost(TIMEOUT).until(() -> Files.exists(dir.resolve("pids")));
    List<Long> pids =
        Arrays.stream(Files.readString(dir.resolve("pids")).split("\\s+"))
            .map(Long::valueOf)
            .toList();
    assertThat(pids).hasSize(3).allMatch(pid -> ProcessTable.find(pid).isPresent());
    caller.interrupt();
    assertThat(outcome.get().kind()).isEqualTo(Outcome.Kind.NO_ANSWER);
    await()
        .atMost(TIMEOUT)
        .until(() -> pids.stream().allMatch(pid -> ProcessTable.find(pid).isEmpty()));
  }

  @Test
  void aProgramThatIgnoresUnknownActionsPassesNoDrill() throws IOException {
    ExecDevice device = device("echo $1 >> actions");
    assertThat(device.measureLag(call())).isEmpty();
    assertThat(device.makeCopy(call(), (done, total) -> {}).kind())
        .isEqualTo(Outcome.Kind.UNSUPPORTED);
    assertThat(dir.resolve("actions")).doesNotExist();
    assertThat(new ExecDriver().describe(new Settings(Map.of("command", "agent"))).abilities())
        .doesNotContain(Ability.DRILL);
  }

  @Test
  void aLagIsANumberOfSecondsOrUnknown() throws IOException {
    Map<String, Object> drills = Map.of("drill", true);
    assertThat(device("echo 1.25", drills).measureLag(call())).contains(Duration.ofMillis(1250));
    for (String script : List.of("exit 3", "echo -1", "echo 1,5", "true", "echo 0; exit 1")) {
      assertThat(device(script, drills).measureLag(call())).as(script).isEmpty();
    }
  }

  @Test
  void aCheckCannotChooseItsProgramsAction() throws IOException {
    ExecDevice device = device("echo \"$@\" > arguments", Map.of("drill", true));
    device.checkCopy(
        call(), new DrillCheck("one", null, null, "agent", List.of("fence", "dc1"), TIMEOUT, null));
    assertThat(dir.resolve("arguments")).hasContent("drill-check fence dc1");
  }

  @Test
  void aDrillsProgramThatHangsIsKilledBeforeTheNodeWouldInterruptIt() throws IOException {
    ExecDevice device = device("sleep 600", Map.of("drill", true));
    DrillCheck check = new DrillCheck("one", null, null, "agent", List.of(), TIMEOUT, null);
    List<Function<Call, Outcome>> steps =
        List.of(device::promoteCopy, call -> device.checkCopy(call, check));
    for (Function<Call, Outcome> step : steps) {
      Call call = call().withDeadline(Deadline.after(Duration.ofSeconds(1)));
      assertThat(step.apply(call).detail())
          .matches(".* did not finish in ([0-7]\\d\\d|\\d\\d?) ms .*");
    }
  }

  @Test
  void removingACopyKillsWhatTheDrillLeftRunningAndNothingElse() throws IOException {
    String script = "[ $1 = drill-remove ] || { setsid sleep 600 & echo $! > $1.pid; }";
    Map<String, Object> drills = Map.of("drill", true);
    device(script, drills).unfence(call());
    device(script, drills).makeCopy(call(), (done, total) -> {});
    long workload = Long.parseLong(Files.readString(dir.resolve("unfence.pid")).strip());
    long copy = Long.parseLong(Files.readString(dir.resolve("drill-copy.pid")).strip());
    await().atMost(TIMEOUT).until(() -> ProcessTable.read(copy, "cmdline").startsWith("sleep"));

    assertThat(device(script, drills).removeCopy(call()).kind()).isEqualTo(Outcome.Kind.DONE);
    await().atMost(TIMEOUT).until(() -> ProcessTable.find(copy).isEmpty());
    assertThat(ProcessTable.find(workload)).isPresent();
    ProcessHandle.of(workload).orElseThrow().destroyForcibly();
  }

  @Test
  void aDaemonThatKeepsThePipesDelaysNothingAndLives() throws IOException {
    Outcome outcome = device("sleep 600 & echo $! > pid; echo started").unfence(call());
    ProcessHandle daemon =
        ProcessHandle.of(Long.parseLong(Files.readString(dir.resolve("pid")).strip()))
            .orElseThrow();
    assertThat(daemon.destroyForcibly()).isTrue();
    assertThat(outcome).isEqualTo(Outcome.done("agent unfence exited 0: started"));
  }

  @Test
  void neitherADryRunNorALateCallRunsAnything() throws IOException {
    ExecDevice device = device("touch ran");
    assertThat(device.route(call()).kind()).isEqualTo(StandbyRoute.Kind.UNKNOWN);
    assertThat(device.fence(call(Duration.ZERO)).kind()).isEqualTo(Outcome.Kind.NO_ANSWER);
    assertThat(dir.resolve("ran")).doesNotExist();
  }
}
