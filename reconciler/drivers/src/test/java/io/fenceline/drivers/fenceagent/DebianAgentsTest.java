package io.fenceline.drivers.fenceagent;

import static io.fenceline.drivers.TestHost.call;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import io.fenceline.driver.DeviceException;
import io.fenceline.driver.Driver;
import io.fenceline.driver.Fence;
import io.fenceline.driver.FenceState;
import io.fenceline.driver.Outcome;
import io.fenceline.driver.Reading;
import io.fenceline.driver.Settings;
import io.fenceline.drivers.TestHost;
import io.fenceline.testkit.Services;
import io.fenceline.testkit.netns.IpmiSim;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URLDecoder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The driver with the real agents. */
class DebianAgentsTest {
  private static final Driver DRIVER = new FenceAgentDriver();

  private final Map<String, Object> options = new HashMap<>();
  @TempDir Path dir;
  private Path dummy;
  private TestHost host;
  private IpmiSim sim;

  @BeforeEach
  void start() {
    dummy = Services.program("fence_dummy", "fence-agents");
    host = new TestHost(dir);
  }

  @AfterEach
  void stop() {
    if (sim != null) {
      sim.close();
    }
  }

  private Fence device(String agent, boolean durable) {
    return (Fence)
        DRIVER.open(
            new Settings(Map.of("agent", agent, "options", options, "durable", durable)), host);
  }

  @Test
  void theDummyIsTransientUnlessDeclaredDurable() throws IOException {
    Path status = Files.writeString(dir.resolve("status"), "on");
    options.put("status_file", status.toString());
    Fence plug = device("fence_dummy", false);
    assertThat(plug.check(call())).isEqualTo(Reading.notFenced("fence_dummy says on"));
    assertThat(plug.transience(call(), Reading.notFenced(""))).isPresent();
    assertThat(device("fence_dummy", true).transience(call(), Reading.notFenced(""))).isEmpty();
    assertThat(plug.fence(call()).kind()).isEqualTo(Outcome.Kind.DONE);
    assertThat(plug.fence(call()).detail()).contains("Already OFF");
    assertThat(status).hasContent("off");
    assertThat(plug.check(call())).isEqualTo(Reading.fenced(false, "fence_dummy says off"));
    assertThat(device("fence_dummy", true).check(call()).durable()).isTrue();
    assertThat(plug.unfence(call()).kind()).isEqualTo(Outcome.Kind.DONE);
    assertThat(status).hasContent("on");
  }

  @Test
  void theDummyOverwritesNoOtherFile() throws IOException {
    Path other = Files.writeString(dir.resolve("other"), "precious");
    options.put("status_file", other.toString());
    assertThat(device("fence_dummy", false).fence(call()).kind()).isEqualTo(Outcome.Kind.FAILED);
    assertThat(other).hasContent("precious");

    Path link = Files.createSymbolicLink(dir.resolve("link"), dir.resolve("absent"));
    options.put("status_file", link.toString());
    assertThat(device("fence_dummy", false).unfence(call()).detail()).contains("no readable file");
    assertThat(dir.resolve("absent")).doesNotExist();
  }

  @Test
  void aTypoIsUnknownWithASuggestion() {
    options.put("status_fiel", dir.resolve("status").toString());
    assertThat(device("fence_dummy", false).check(call()))
        .isEqualTo(
            Reading.misconfigured(
                "fence_dummy has no option status_fiel; did you mean status_file?"));
  }

  @Test
  void ipmilanSwitchesASimulatedBmc() {
    int port = Services.freePort();
    sim = new IpmiSim(dir, "127.0.0.1", port, UnaryOperator.identity(), on -> sim.report(on));
    options.putAll(Map.of("ip", "127.0.0.1", "ipport", port, "lanplus", true, "cipher", 3));
    options.putAll(Map.of("login", IpmiSim.USER, "password", host.store("bmc", IpmiSim.PASSWORD)));
    options.putAll(Map.of("power_wait", 0, "ipmitool_timeout", 10, "power_timeout", 60));
    Fence bmc = device("fence_ipmilan", false);
    await()
        .atMost(Duration.ofMinutes(2))
        .until(() -> bmc.check(call()).state() == FenceState.NOT_FENCED);

    assertThat(bmc.fence(call()).kind()).isEqualTo(Outcome.Kind.DONE);
    assertThat(bmc.check(call())).isEqualTo(Reading.fenced(false, "fence_ipmilan says off"));
    host.store("bmc", "not-the-password");
    assertThat(bmc.check(call()).state()).isEqualTo(FenceState.UNKNOWN);
    host.store("bmc", IpmiSim.PASSWORD);
    assertThat(bmc.unfence(call()).kind()).isEqualTo(Outcome.Kind.DONE);
    assertThat(sim.requests().stream().filter(request -> request.startsWith("set")))
        .containsExactly("set power 0", "set power 1");

    options.put("privlvl", "root");
    assertThat(device("fence_ipmilan", false).check(call()).detail()).contains("one of callback");
    options.put("plug", 2);
    assertThat(device("fence_ipmilan", false).check(call()).detail()).contains("ignores the plug");
  }

  @ParameterizedTest
  @CsvSource({"POWERED_OFF, FENCED", "SUSPENDED, UNKNOWN"})
  void vmwareRestProvesOnlyAMachineThatIsPoweredOff(String power, FenceState state)
      throws IOException {
    HttpServer vcenter =
        HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    vcenter.createContext(
        "/rest/com/vmware/cis/session", exchange -> answer(exchange, "\"session\""));
    vcenter.createContext(
        "/rest/vcenter/vm",
        exchange -> {
          Set<String> matching = Set.of("filter.names=ERP 1+2", "filter.power_states=" + power);
          String query = URLDecoder.decode(exchange.getRequestURI().getRawQuery(), UTF_8);
          String machine =
              "[{\"vm\": \"vm-1\", \"name\": \"ERP 1+2\", \"power_state\": \"%s\"}]"
                  .formatted(power);
          answer(exchange, matching.containsAll(List.of(query.split("&", -1))) ? machine : "[]");
        });
    vcenter.start();
    try {
      options.putAll(Map.of("ip", "127.0.0.1", "ipport", vcenter.getAddress().getPort()));
      options.putAll(Map.of("username", "fence", "password", host.store("vc", "correct-horse")));
      options.putAll(
          Map.of("plug", "ERP 1+2", "filter", "filter.names=other", "shell_timeout", 60));

      Reading reading = device("fence_vmware_rest", true).check(call());

      assertThat(reading.detail()).startsWith("fence_vmware_rest says off");
      assertThat(reading.state()).isEqualTo(state);
    } finally {
      vcenter.stop(0);
    }
  }

  private static void answer(HttpExchange exchange, String value) throws IOException {
    try (exchange) {
      exchange.sendResponseHeaders(200, 0);
      exchange.getResponseBody().write(("{\"value\": " + value + "}").getBytes(UTF_8));
    }
  }

  @ParameterizedTest
  @CsvSource({
    "fence_ipmilan, ipmitool_path, ipmitool",
    "fence_apc_snmp, snmpget_path, snmp",
    "fence_apc, ssh_path, openssh-client",
    "fence_apc, telnet_path, inetutils-telnet",
    "fence_ilo, gnutlscli_path, gnutls-bin",
    "fence_scsi, sg_persist_path, sg3-utils"
  })
  void theImageAndThePackageNameWhatAnAgentRuns(String agent, String option, String debianPackage)
      throws IOException {
    AgentMetadata metadata =
        InstalledAgents.onPath()
            .metadata(new FenceAgent(agent), dummy.resolveSibling(agent), call().deadline());
    assertThat(metadata.parameters()).containsKey(option);
    assertThat(Files.readString(Path.of("../../Containerfile")))
        .containsPattern("AGENT_PROGRAMS=.*\\b" + debianPackage + "\\b");
    assertThat(Files.readString(Path.of("../../packaging/debian/control")))
        .containsPattern("(Depends|Recommends|Suggests):.*\\b" + debianPackage + "\\b");
  }

  /** Asks each agent only for its metadata. */
  @Test
  @Tag("long")
  void noAgentHasAnOptionForAProgramThatIsLetThrough() throws IOException {
    InstalledAgents installed = InstalledAgents.onPath();
    Set<String> programs = new TreeSet<>();
    List<Path> agents;
    try (Stream<Path> files = Files.list(dummy.getParent())) {
      agents = files.filter(file -> file.getFileName().toString().startsWith("fence_")).toList();
    }
    for (Path program : agents) {
      FenceAgent agent;
      try {
        String name = program.getFileName().toString();
        agent =
            FenceAgent.of(
                new Settings(
                    Map.of(
                        "agent",
                        name,
                        "accept_unknown_state_as_off",
                        new FenceAgent(name).whyNeverDurable().isPresent())));
      } catch (DeviceException unfit) {
        continue;
      }
      AgentMetadata metadata = installed.metadata(agent, program, call().deadline());
      assertThat(metadata.actions()).as(agent.name()).contains("status", "off", "on");
      PlugList.action(agent)
          .ifPresent(list -> assertThat(metadata.actions()).as(agent.name()).contains(list));
      metadata.parameters().values().stream()
          .filter(
              p -> p.byDefault().contains("bin/") || p.flag().matches(".*\\[(script|command)].*"))
          .forEach(parameter -> programs.add(parameter.name()));
    }
    assertThat(programs)
        .contains("ipmitool_path", "passwd_script")
        .allSatisfy(
            name ->
                assertThatThrownBy(() -> AgentOptions.checkOption(name, "x"))
                    .hasMessageContaining("choose a program"));
  }
}
