package io.fenceline.drivers.probe;

import static io.fenceline.driver.Reading.Qualifier.MISCONFIGURED;
import static io.fenceline.drivers.TestHost.call;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import com.sun.net.httpserver.HttpServer;
import com.sun.net.httpserver.HttpsConfigurator;
import com.sun.net.httpserver.HttpsServer;
import io.fenceline.driver.Ability;
import io.fenceline.driver.Device;
import io.fenceline.driver.FenceState;
import io.fenceline.driver.Reading;
import io.fenceline.driver.Settings;
import io.fenceline.drivers.ServerTls;
import io.fenceline.drivers.TestHost;
import io.fenceline.testkit.Services;
import io.fenceline.testkit.TestCertificate;
import io.fenceline.testkit.postgres.PostgresPair;
import io.fenceline.testkit.postgres.PostgresServer;
import java.io.IOException;
import java.net.ConnectException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class ProbeDeviceTest {
  private static final InetAddress LOOPBACK = InetAddress.getLoopbackAddress();

  private final TestHost host = new TestHost(Path.of(""));

  private Device probe(String kind, Object value) {
    return new ProbeDriver().open(new Settings(Map.of(kind, value)), host);
  }

  private Device probeOfPort(String kind, int port) {
    return probe(
        kind,
        switch (kind) {
          case "tcp" -> "127.0.0.1:" + port;
          case "http" -> "http://127.0.0.1:" + port + "/health?key=hunter2";
          default -> Map.of("host", "127.0.0.1", "port", port);
        });
  }

  private Reading ask(PostgresServer server, Map<String, Object> login) {
    Map<String, Object> settings = new HashMap<>(login);
    settings.putAll(Map.of("host", server.address(), "port", server.port()));
    return probe("postgres", settings).check(call());
  }

  @Test
  void aListeningPortIsAlive() throws IOException {
    try (ServerSocket listening = new ServerSocket(0, 1, LOOPBACK)) {
      assertThat(probeOfPort("tcp", listening.getLocalPort()).check(call()).state())
          .isEqualTo(FenceState.NOT_FENCED);
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"tcp", "http", "postgres"})
  void aClosedPortIsSilenceAndNeverAFence(String kind) {
    int port = Services.freePort();

    Reading reading = probeOfPort(kind, port).check(call());

    assertThat(reading).isEqualTo(Reading.noAnswer(reading.detail()));
    assertThat(reading.detail()).contains("127.0.0.1:" + port).doesNotContain("hunter2");
  }

  @ParameterizedTest
  @ValueSource(strings = {"http", "postgres"})
  void aServerThatAcceptsAndSaysNothingIsSilence(String kind) throws IOException {
    try (ServerSocket mute = new ServerSocket(0, 5, LOOPBACK)) {
      Reading reading = probeOfPort(kind, mute.getLocalPort()).check(call(Duration.ofMillis(300)));

      assertThat(reading).isEqualTo(Reading.noAnswer(reading.detail()));
    }
  }

  /** A listener whose queue is full drops further attempts, as a dead host does. */
  @Test
  void aDatabaseConnectionWithNoLimitOfItsOwnIsGivenUp() throws IOException {
    ConnectTimeoutSocketFactory sockets = new ConnectTimeoutSocketFactory("20");
    try (ServerSocket full = new ServerSocket(0, 1, LOOPBACK)) {
      assertThatExceptionOfType(ConnectException.class)
          .isThrownBy(
              () -> {
                for (int attempt = 0; attempt < 100; attempt++) {
                  try (Socket socket = sockets.createSocket()) {
                    socket.connect(full.getLocalSocketAddress(), 0);
                  }
                }
              })
          .withMessage("no connection in 20 ms");
    }
  }

  @ParameterizedTest
  @CsvSource({
    "200, NOT_FENCED,",
    "302, NOT_FENCED,",
    "401, UNKNOWN, MISCONFIGURED",
    "403, UNKNOWN, MISCONFIGURED",
    "404, UNKNOWN, MISCONFIGURED",
    "500, UNKNOWN,",
    "503, UNKNOWN,"
  })
  void httpGoesByTheStatusAndFollowsNoRedirect(
      int status, FenceState expected, Reading.Qualifier qualifier) throws IOException {
    List<String> asked = new CopyOnWriteArrayList<>();
    HttpServer server = HttpServer.create(new InetSocketAddress(LOOPBACK, 0), 0);
    server.createContext(
        "/",
        exchange -> {
          try (exchange) {
            asked.add(exchange.getRequestURI().toString());
            exchange.getResponseHeaders().set("Location", "/elsewhere");
            exchange.sendResponseHeaders(status, -1);
          }
        });
    server.start();
    try {
      Reading reading = probeOfPort("http", server.getAddress().getPort()).check(call());

      assertThat(reading.state()).isEqualTo(expected);
      assertThat(reading.qualifier()).isEqualTo(qualifier);
      assertThat(reading.answered()).isTrue();
      assertThat(reading.detail()).endsWith("/health answers HTTP " + status);
      assertThat(asked).containsExactly("/health?key=hunter2");
    } finally {
      server.stop(0);
    }
  }

  @Test
  void postgresIsAliveAsAPrimaryOrWhenItRefusesTheLogin() throws IOException {
    try (PostgresPair pair = PostgresPair.start()) {
      PostgresServer primary = pair.dc1();
      assertThat(ask(primary, Map.of()))
          .isEqualTo(Reading.primary("127.0.0.1:" + primary.port() + " answers as a primary"));
      assertThat(ask(primary, Map.of("database", "template0")).qualifier())
          .isEqualTo(MISCONFIGURED);
      assertThat(ask(pair.dc2(), Map.of()))
          .isEqualTo(Reading.unknown("127.0.0.1:" + pair.dc2().port() + " answers as a standby"));
      assertRefusedButAlive(ask(primary, Map.of("database", "missing")));
      assertRefusedButAlive(ask(primary, Map.of("user", "nobody")));

      primary.query("create role watcher login password 'hunter2'");
      primary.stop("fast");
      Files.writeString(primary.dataDir().resolve("pg_hba.conf"), "host all all all scram-sha-256");
      primary.start();

      assertRefusedButAlive(ask(primary, Map.of("user", "watcher")));
      assertRefusedButAlive(ask(primary, watcher("hunter3")));
      assertThat(ask(primary, watcher("hunter2")).detail()).endsWith("answers as a primary");
    }
  }

  @Test
  void onlyThePostgresProbeTellsARole() {
    ProbeDriver driver = new ProbeDriver();
    assertThat(driver.describe(new Settings(Map.of("postgres", Map.of("host", "db")))).abilities())
        .containsExactly(Ability.TELLS_ROLE);
    assertThat(driver.describe(new Settings(Map.of("tcp", "db:5432"))).abilities()).isEmpty();
  }

  @Test
  void anInvalidUrlOrAMissingSecretIsNoOutage() {
    assertThat(probe("http", "http://127.0.0.1/a b").check(call()).qualifier())
        .isEqualTo(MISCONFIGURED);
    Map<String, Object> server =
        Map.of(
            "host", "127.0.0.1", "port", Services.freePort(), "password", Map.of("secret", "gone"));
    assertThat(probe("postgres", server).check(call()).qualifier()).isEqualTo(MISCONFIGURED);
  }

  @Test
  void anUntrustedCertificateIsNoOutage(@TempDir Path dir) throws IOException {
    HttpsServer server = HttpsServer.create(new InetSocketAddress(LOOPBACK, 0), 0);
    server.setHttpsConfigurator(
        new HttpsConfigurator(ServerTls.as(TestCertificate.selfSigned(dir, "erp"))));
    server.start();
    try {
      assertThat(patientCheck("https", server.getAddress().getPort()).qualifier())
          .isEqualTo(MISCONFIGURED);
    } finally {
      server.stop(0);
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"http", "https", "postgres"})
  void aPortThatSpeaksAnotherProtocolIsNoOutage(String scheme) throws IOException {
    Reading reading = checkServerThatSays("220 mail.example.com ready\r\n\r\n", scheme);
    assertThat(reading).isEqualTo(Reading.misconfigured(reading.detail()));
  }

  /** As a TCP proxy does when its server is down. */
  @ParameterizedTest
  @ValueSource(strings = {"http", "https", "postgres"})
  void aHangUpIsAnOutage(String scheme) throws IOException {
    Reading reading = checkServerThatSays("", scheme);
    assertThat(reading).isEqualTo(Reading.noAnswer(reading.detail()));
  }

  private Reading checkServerThatSays(String greeting, String scheme) throws IOException {
    try (ServerSocket server = new ServerSocket(0, 5, LOOPBACK)) {
      new Thread(() -> greetAndHangUp(server, greeting)).start();
      return patientCheck(scheme, server.getLocalPort());
    }
  }

  private static void greetAndHangUp(ServerSocket server, String greeting) {
    while (!server.isClosed()) {
      try (Socket client = server.accept()) {
        client.getOutputStream().write(greeting.getBytes(UTF_8));
        client.shutdownOutput();
        client.getInputStream().readAllBytes();
      } catch (IOException closed) {
        // The probe has gone, or the test is over.
      }
    }
  }

  private Reading patientCheck(String scheme, int port) {
    Map<String, Object> settings =
        scheme.equals("postgres")
            ? Map.of("postgres", Map.of("host", "127.0.0.1", "port", port))
            : Map.of("http", scheme + "://127.0.0.1:" + port, "connect_seconds", 60);
    return new ProbeDriver().open(new Settings(settings), host).check(call());
  }

  private Map<String, Object> watcher(String password) {
    return Map.of("user", "watcher", "password", host.store("watcher", password));
  }

  private static void assertRefusedButAlive(Reading reading) {
    assertThat(reading.state()).as(reading.detail()).isEqualTo(FenceState.NOT_FENCED);
    assertThat(reading.qualifier()).as("a standby refuses in the same way").isNull();
    assertThat(reading.detail()).contains("refused the probe").doesNotContain("hunter");
  }
}
