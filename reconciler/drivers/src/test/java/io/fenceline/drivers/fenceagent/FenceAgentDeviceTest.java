package io.fenceline.drivers.fenceagent;

import static io.fenceline.drivers.TestHost.call;
import static org.assertj.core.api.Assertions.assertThat;

import io.fenceline.driver.Fence;
import io.fenceline.driver.FenceState;
import io.fenceline.driver.Outcome;
import io.fenceline.driver.Reading;
import io.fenceline.driver.Settings;
import io.fenceline.drivers.TestHost;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What the driver sends to an agent, and what it believes of the answer. */
class FenceAgentDeviceTest {
  private static final String OFF = "echo 'Status: OFF'; exit 2";

  private final Map<String, Object> options = new HashMap<>();
  @TempDir Path dir;
  private TestHost host;

  @BeforeEach
  void start() {
    host = new TestHost(dir);
  }

  private Fence device(String body) throws IOException {
    Settings settings = new Settings(Map.of("agent", ScriptedAgent.NAME, "options", options));
    return (Fence) ScriptedAgent.install(dir, body).open(settings, host);
  }

  private void assertNeverRun(Fence device, String cause) {
    Reading reading = device.check(call());
    assertThat(reading.state()).isEqualTo(FenceState.UNKNOWN);
    assertThat(reading.detail()).contains(cause);
    assertThat(device.fence(call())).isEqualTo(Outcome.failed(reading.detail()));
    assertThat(dir.resolve("input")).doesNotExist();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "echo \"python3: can't open file\" >&2; exit 2",
        "echo 'Status: OFF'",
        "echo 'Status: OFF'; exit 1",
        "echo 'Status: OFF' >&2; exit 2",
        "echo 'Status: ON'; exit 2",
        "echo 'Status: ON'; echo 'Status: OFF'; exit 2",
        "echo 'Status: OFFLINE'; exit 2",
        "echo 'Status: OFF'; head -c 100000 /dev/zero; exit 2",
        "exit 0"
      })
  void theExitStatusAndTheWordsMustAgree(String body) throws IOException {
    assertThat(device(body).check(call()).state()).isEqualTo(FenceState.UNKNOWN);
  }

  @Test
  void aTimeOutIsSilenceAndAnyOtherFailureAnAnswer() throws IOException {
    assertThat(device("echo 'ERROR: Connection timed out' >&2; exit 1").fence(call()).kind())
        .isEqualTo(Outcome.Kind.NO_ANSWER);
    assertThat(
            device("echo 'Failed: Timed out waiting to power OFF' >&2; exit 1")
                .fence(call())
                .kind())
        .isEqualTo(Outcome.Kind.FAILED);
  }

  @Test
  void aFalseFlagIsLeftOutUnlessItIsOnByDefault() throws IOException {
    options.putAll(Map.of("ssl", false, "ssl-insecure", "no", "retry-on", 3, "plug", 4));
    assertThat(device(OFF).check(call()).state()).isEqualTo(FenceState.FENCED);
    assertThat(dir.resolve("input")).hasContent("action=status\nplug=4\nretry_on=3\nssl=0\n");
  }

  @Test
  void aSecretIsMaskedHoweverTheAgentQuotesIt() throws IOException {
    options.put("password", host.store("pdu", "it's-hidden"));
    Fence device = device("echo \"$input\" | sed \"p; s/'/'\\\"'\\\"'/\" >&2; exit 1");
    assertThat(device.check(call()).detail()).contains("password=***").doesNotContain("hidden");
  }

  @ParameterizedTest
  @ValueSource(strings = {"one\naction=off", "one\raction=off"})
  void aLineBreakNeverReachesTheAgent(String value) throws IOException {
    options.put("password", host.store("pdu", value));
    assertNeverRun(device(OFF), "the secret for password has a line break");
    options.clear();
    options.put("page", value);
    assertNeverRun(device(OFF), "the option page is refused");
  }

  @ParameterizedTest
  @CsvSource({
    "pulg, 4, did you mean plug?",
    "outlet, 4, -o metadata lists them",
    "ssl, maybe, must be true or false",
    "retry_on, often, must be a whole number",
    "hidden_page, b, are one option"
  })
  void anOptionIsCheckedAgainstTheMetadata(String name, String value, String cause)
      throws IOException {
    options.putAll(Map.of("page", "a", name, value));
    assertNeverRun(device(OFF), cause);
  }

  @ParameterizedTest
  @CsvSource({
    "<action name=\"status\"/>, '', has no status action",
    "name=\"ssl\", name=\"missing_as_off\", reports a missing plug as off",
    "</actions>, '', printed no XML"
  })
  void anUnfitAgentIsNeverRun(String from, String to, String cause) throws IOException {
    Fence device = device(OFF);
    Files.writeString(dir.resolve("metadata"), ScriptedAgent.METADATA.replace(from, to));
    assertNeverRun(device, cause);
  }

  @Test
  void theMetadataIsReadAgainOnlyAfterAnUpgrade() throws IOException {
    Fence device = device(OFF);
    device.check(call());
    device.check(call());
    assertThat(Files.readAllLines(dir.resolve("asked"))).hasSize(1);
    ScriptedAgent.install(dir, OFF + " # upgraded");
    device.check(call());
    assertThat(Files.readAllLines(dir.resolve("asked"))).hasSize(2);
  }

  @Test
  void aMissingAgentIsNamed() throws IOException {
    Fence device = device(OFF);
    Files.delete(dir.resolve(ScriptedAgent.NAME));
    assertNeverRun(device, "fence_scripted is neither on the node's PATH nor in /usr/sbin");
  }
}
