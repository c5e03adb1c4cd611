package io.fenceline.drivers.http;

import static io.fenceline.driver.Reading.Qualifier.MISCONFIGURED;
import static io.fenceline.drivers.TestHost.call;
import static org.assertj.core.api.Assertions.assertThat;

import io.fenceline.driver.Call;
import io.fenceline.driver.FenceState;
import io.fenceline.driver.Outcome;
import io.fenceline.driver.Perimeter;
import io.fenceline.driver.Readiness;
import io.fenceline.driver.Reading;
import io.fenceline.driver.Settings;
import io.fenceline.driver.Upstream;
import io.fenceline.drivers.ServerTls;
import io.fenceline.drivers.TestHost;
import io.fenceline.drivers.http.TestServer.Asked;
import io.fenceline.drivers.http.TestServer.Said;
import io.fenceline.testkit.TestCertificate;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.json.JsonMapper;

/** The contract, against a server on loopback. */
class HttpDeviceTest {
  private static final String FENCED = "{\"state\":\"FENCED\",\"durable\":true}";

  private final Map<String, Object> with = new HashMap<>(Map.of("connect_seconds", 60));
  @TempDir Path dir;
  private TestHost host;
  private TestServer server;

  @BeforeEach
  void start() throws IOException {
    host = new TestHost(dir);
    server = TestServer.plain();
    with.put("url", "http://127.0.0.1:" + server.port() + "/fw/");
  }

  @AfterEach
  void stop() {
    server.close();
  }

  private HttpDevice device() {
    return new HttpDevice(new Settings(with), host);
  }

  private void secure(TestServer replacement) {
    server.close();
    server = replacement;
    server.always(200, FENCED);
    with.put("url", "https://127.0.0.1:" + server.port());
  }

  @Test
  void aRequestCarriesTheWholeCall() {
    with.put("token", host.store("api", "t0ken"));
    with.put("args", List.of("-a \"b\"\nc"));
    Perimeter perimeter =
        new Perimeter(
            List.of(5432),
            List.of("192.0.2.0/25"),
            List.of("192.0.2.11"),
            List.of(new Perimeter.Allowance(List.of(), List.of(22))));
    Upstream owner = new Upstream("dc2", new Settings(Map.of("url", "not sent")));
    device().standby(new Call("erp", "dc1", "fw", 9, call().deadline(), owner, perimeter), true);

    Asked asked = server.asked.get(0);
    assertThat(asked.line()).isEqualTo("POST /fw/standby");
    assertThat(asked.headers().getFirst("Authorization")).isEqualTo("Bearer t0ken");
    assertThat(asked.headers().getFirst("Fenceline-Generation")).isEqualTo("9");
    String expected =
        """
        {"action": "standby", "plan": "erp", "site": "dc1", "target": "fw", "generation": 9,
         "args": ["-a \\"b\\"\\nc"], "owner": "dc2", "discard_diverged": true,
         "shield": {"ports": [5432], "reject": ["192.0.2.0/25"], "replicas": ["192.0.2.11"],
                    "allow": [{"from": [], "ports": [22]}]}}
        """;
    assertThat(asked.body()).isEqualTo(JsonMapper.shared().readTree(expected));
  }

  @ParameterizedTest
  @CsvSource({
    "200, DONE, DONE",
    "204, DONE, DONE",
    "201, FAILED, FAILED",
    "307, FAILED, FAILED",
    "401, FAILED, FAILED",
    "404, FAILED, FAILED",
    "409, FAILED, DIVERGED",
    "412, FAILED, FAILED",
    "500, FAILED, FAILED",
    "501, UNSUPPORTED, UNSUPPORTED",
    "502, NO_ANSWER, NO_ANSWER",
    "503, NO_ANSWER, NO_ANSWER",
    "504, NO_ANSWER, NO_ANSWER"
  })
  void eachStatusHasOneMeaning(int status, Outcome.Kind fence, Outcome.Kind standby) {
    server.always(status, "");
    assertThat(device().fence(call()).kind()).isEqualTo(fence);
    assertThat(device().unfence(call()).kind()).isEqualTo(fence);
    assertThat(device().standby(call(), false).kind()).isEqualTo(standby);
    assertThat(server.asked)
        .extracting(Asked::line)
        .containsExactly("POST /fw/fence", "POST /fw/unfence", "POST /fw/standby");
  }

  @Test
  void anAcceptedRequestIsRepeatedUntilItIsDone() {
    server.behaviour = asked -> new Said(server.asked.size() < 3 ? 202 : 204, "");
    assertThat(device().fence(call()).kind()).isEqualTo(Outcome.Kind.DONE);
    assertThat(server.asked).hasSize(3);

    server.always(202, "");
    assertThat(device().fence(call(Duration.ofMillis(500))).kind())
        .isIn(Outcome.Kind.FAILED, Outcome.Kind.NO_ANSWER);
  }

  @Test
  void aDeviceMayRefuseAStaleGeneration() {
    server.behaviour =
        asked -> new Said(asked.body().path("generation").asInt() < 8 ? 412 : 200, "at 8");
    assertThat(device().unfence(call()))
        .isEqualTo(
            Outcome.failed("POST unfence answered 412 (it has seen a higher generation): at 8"));
  }

  @ParameterizedTest
  @ValueSource(ints = {202, 203, 302, 401, 403, 404, 500, 501, 503})
  void onlyA200IsAReading(int status) {
    server.always(status, FENCED);
    Reading reading = device().check(call());
    assertThat(reading.state()).isEqualTo(FenceState.UNKNOWN);
    assertThat(reading.answered()).isEqualTo(status != 503);
    assertThat(reading.qualifier())
        .isEqualTo(List.of(202, 500, 503).contains(status) ? null : MISCONFIGURED);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {"", "<html>FENCED</html>", "{\"state\":\"FENCED\",\"ok\":1}", FENCED + FENCED})
  void aMalformedAnswerIsUnknown(String body) {
    server.always(200, body);
    assertThat(device().check(call()).state()).isEqualTo(FenceState.UNKNOWN);
  }

  @Test
  void anOversizedAnswerIsUnknown() {
    server.always(200, FENCED + " ".repeat(2 << 20));
    assertThat(device().check(call()))
        .isEqualTo(Reading.misconfigured("the device's reply is larger than 1 MiB"));
  }

  @Test
  void onlyA501MeansThatThereIsNoReadyAction() {
    server.always(200, "{\"ready\":true,\"lag_bytes\":12,\"detail\":\"close\"}");
    assertThat(device().readiness(call())).isEqualTo(new Readiness(true, 12L, "close"));
    server.always(501, "");
    assertThat(device().readiness(call()).ready()).isTrue();
    server.always(404, "");
    assertThat(device().readiness(call()).ready()).isFalse();
  }

  @Test
  void theTokenIsNeitherQuotedNorSplit() {
    with.put("token", host.store("api", "hidden/token"));
    server.always(401, "bad hidden/token, \"hidden\\/token\"");
    assertThat(device().check(call()).detail()).contains("with.token").doesNotContain("hidden");
    host.store("api", "hidden\r\nX-More: 1");
    assertThat(device().check(call()).detail()).contains("one line").doesNotContain("hidden");
    assertThat(server.asked).hasSize(1);
  }

  @Test
  void aPrivateAuthorityAndAClientCertificateWork() throws IOException {
    TestCertificate authority = TestCertificate.selfSigned(dir, "ca");
    TestCertificate node = authority.issue("node", TestCertificate.EC);
    secure(
        TestServer.secure(
            ServerTls.as(authority.issue("fw", TestCertificate.EC), authority), true));
    assertThat(device().check(call()).detail()).contains("not trusted");
    with.put("ca", host.store("ca", authority.pem()));
    assertThat(device().check(call()).state()).isEqualTo(FenceState.UNKNOWN);
    assertThat(server.asked).isEmpty();

    with.put("client_certificate", host.store("crt", node.pem()));
    with.put("client_key", host.store("key", node.key()));
    assertThat(device().check(call())).isEqualTo(Reading.fenced(true, "POST check says FENCED"));
  }

  @Test
  void aPinnedCertificateIsTheOnlyOneTrusted() throws IOException {
    TestCertificate own = TestCertificate.selfSigned(dir, "fw");
    secure(TestServer.secure(ServerTls.as(own), false));
    with.put("fingerprint", "0".repeat(64));
    assertThat(device().check(call()).detail()).contains("not trusted");
    assertThat(device().check(call()).qualifier()).isEqualTo(MISCONFIGURED);
    with.put("fingerprint", own.fingerprint());
    assertThat(device().check(call()).state()).isEqualTo(FenceState.FENCED);
  }
}
