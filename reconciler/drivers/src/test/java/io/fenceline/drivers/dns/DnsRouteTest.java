package io.fenceline.drivers.dns;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.fenceline.conformance.Fault;
import io.fenceline.conformance.Relay;
import io.fenceline.conformance.Repair;
import io.fenceline.conformance.RouteConformance;
import io.fenceline.driver.Call;
import io.fenceline.driver.Driver;
import io.fenceline.driver.Outcome;
import io.fenceline.driver.Outcome.Kind;
import io.fenceline.driver.RouteDestination;
import io.fenceline.driver.RouteDevice;
import io.fenceline.driver.RouteReading;
import io.fenceline.driver.RouteReading.Pointing;
import io.fenceline.driver.Settings;
import io.fenceline.drivers.TestHost;
import java.io.DataInputStream;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.xbill.DNS.Message;
import org.xbill.DNS.Opcode;
import org.xbill.DNS.Type;

/** A real BIND. */
class DnsRouteTest extends RouteConformance {
  private static final String NAME = "db.example.test";

  private final TestHost host = new TestHost(Path.of(""));
  @TempDir Path directory;
  private Bind bind;
  private Relay relay;

  @BeforeEach
  void start() throws IOException {
    host.store("tsig", Bind.KEY);
    bind = new Bind(directory);
    relay = new Relay(bind.port);
  }

  @AfterEach
  void stop() throws IOException {
    if (bind != null) {
      relay.close();
      bind.close();
    }
  }

  @Test
  void anEndpointBecomesTheNamesOnlyRecordWhateverItsKind() throws IOException {
    RouteDevice route = open(Map.of());
    assertDone(route.point(call(1), at("192.0.2.1")));
    assertThat(bind.ask(NAME, Type.A)).containsExactly("192.0.2.1");
    assertThat(bind.ask(NAME, Type.AAAA)).isEmpty();
    assertDone(route.point(call(2), at("DB2.example.com")));
    assertThat(bind.ask(NAME, Type.CNAME)).containsExactly("db2.example.com.");
    assertDone(route.point(call(3), at("2001:db8::1")));
    assertThat(bind.ask(NAME, Type.AAAA)).containsExactly("2001:db8:0:0:0:0:0:1");
    assertThat(bind.ask(NAME, Type.A)).isEmpty();
    assertThat(bind.ask("_fenceline." + NAME, Type.TXT)).containsExactly("generation=3");
  }

  @Test
  void anUpdateOfAnOldGenerationChangesNothingEvenIfItWasAlreadyOnItsWay() throws Exception {
    RouteDevice route = open(Map.of());
    assertDone(route.point(call(1), at("192.0.2.1")));
    ExecutorService threads = Executors.newSingleThreadExecutor();
    try (ServerSocket slow = new ServerSocket(0, 0, InetAddress.getLoopbackAddress())) {
      threads.execute(() -> delayUpdates(slow, () -> route.point(call(3), at("192.0.2.3"))));
      Outcome late =
          open(Map.of("server", "127.0.0.1:" + slow.getLocalPort()))
              .point(call(2), at("192.0.2.2"));
      assertThat(late.kind()).isEqualTo(Kind.FAILED);
      assertThat(late.detail()).contains("is at generation 3, and this update is of generation 2");
    } finally {
      threads.shutdown();
    }
    assertThat(route.point(call(1), at("192.0.2.1")).kind()).isEqualTo(Kind.FAILED);
    assertThat(bind.ask(NAME, Type.A)).containsExactly("192.0.2.3");
  }

  @Test
  void aSecondaryThatLagsIsNamed() throws IOException {
    try (Bind other = new Bind(directory)) {
      String address = "127.0.0.1:" + other.port;
      RouteDevice route = open(Map.of("secondaries", List.of(address)));
      route.point(TestHost.call(Duration.ofSeconds(2)), at("192.0.2.1"));
      assertDone(open(Map.of()).point(call(7), at("192.0.2.1")));
      RouteReading reading = route.readRoute(call(7), at("192.0.2.1"));
      assertThat(reading.pointing()).isEqualTo(Pointing.ELSEWHERE);
      assertThat(reading.detail())
          .startsWith(address + " answers db.example.test. with 192.0.2.200");
      assertThat(route.point(TestHost.call(Duration.ofMillis(500)), at("192.0.2.1")).kind())
          .isNotEqualTo(Kind.DONE);

      assertDone(open(Map.of("server", address)).point(call(7), at("192.0.2.1")));
      assertDone(route.point(call(7), at("192.0.2.1")));
    }
  }

  @Test
  void eachMistakeHasItsOwnMessage() throws IOException {
    assertThat(open(Map.of("name", "other.example.test")).point(call(1), at("192.0.2.1")).detail())
        .contains("REFUSED", "let the key fenceline. update");
    assertThat(
            open(Map.of("name", "db.example.org", "zone", "example.org")).check(call(1)).detail())
        .contains("no authoritative answer");
    assertThat(open(Map.of("key_name", "other")).check(call(1)).detail()).contains("BADKEY");
    for (String endpoint : List.of("db2", NAME, "a b.example.com", "x.example.com\nA 192.0.2.9")) {
      assertThat(open(Map.of()).point(call(1), at(endpoint)).detail()).contains("a full host name");
    }
    assertThat(open(Map.of("name", "mail." + NAME)).point(call(1), at("db2.example.com")).detail())
        .contains("a record of type MX");
    assertThat(bind.ask("mail." + NAME, Type.A)).containsExactly("192.0.2.201");
    assertThat(open(Map.of("name", "text." + NAME)).point(call(1), at("db2.example.com")).detail())
        .contains("A CNAME is ignored");
    assertThatThrownBy(() -> driver().describe(with(Map.of("name", "db"))))
        .hasMessageContaining("a full name in the zone");

    host.store("tsig", "d3Jvbmc=");
    assertThat(open(Map.of()).check(call(1)).detail()).contains("BADSIG");
    host.store("tsig", "key { secret \"hunter2\"; };");
    assertThat(open(Map.of()).check(call(1)).detail()).contains("Base64").doesNotContain("hunter2");
    assertThat(bind.ask(NAME, Type.A)).containsExactly("192.0.2.200");
  }

  @Override
  protected Driver driver() {
    return new DnsRouteDriver();
  }

  @Override
  protected Map<String, Object> settings() {
    return Map.of(
        "server",
        "127.0.0.1:" + relay.port(),
        "zone",
        "example.test",
        "name",
        NAME,
        "key_name",
        "fenceline",
        "key",
        Map.of("secret", "tsig"));
  }

  @Override
  protected List<Map<String, Object>> otherSpellings() {
    return List.of(with(Map.of("name", "DB.example.test.")).values());
  }

  @Override
  protected Map<String, String> secrets() {
    return Map.of("tsig", Bind.KEY);
  }

  @Override
  protected boolean sendsClientsTo(String site) throws IOException {
    return bind.ask(NAME, Type.A).contains(destination(site).host());
  }

  /** Each update raises the zone's serial number. */
  @Override
  protected long disruptions() throws IOException {
    return Long.parseLong(bind.ask("example.test", Type.SOA).get(0).split(" ", -1)[2]);
  }

  /** The secret is never sent. An ignored update is among the mistakes above. */
  @Override
  protected Set<Fault> impossibleFaults() {
    return Set.of(Fault.ECHOING, Fault.LYING);
  }

  @Override
  protected Repair cause(Fault fault) {
    return fault == Fault.DEAD ? relay.kill() : relay.hang();
  }

  @Override
  protected int openConnections() {
    return relay.openConnections();
  }

  /** Passes requests on to BIND, and lets something overtake each update. */
  private void delayUpdates(ServerSocket listener, Runnable overtake) {
    while (!listener.isClosed()) {
      try (Socket client = listener.accept();
          Socket server = new Socket(InetAddress.getLoopbackAddress(), bind.port)) {
        byte[] request = readMessage(client);
        if (new Message(request).getHeader().getOpcode() == Opcode.UPDATE) {
          overtake.run();
        }
        writeMessage(server, request);
        writeMessage(client, readMessage(server));
      } catch (IOException closed) {
        // The test is over.
      }
    }
  }

  private static byte[] readMessage(Socket socket) throws IOException {
    DataInputStream in = new DataInputStream(socket.getInputStream());
    return in.readNBytes(in.readUnsignedShort());
  }

  private static void writeMessage(Socket socket, byte[] message) throws IOException {
    socket
        .getOutputStream()
        .write(new byte[] {(byte) (message.length >> 8), (byte) message.length});
    socket.getOutputStream().write(message);
  }

  private Settings with(Map<String, Object> changes) {
    Map<String, Object> settings = new HashMap<>(settings());
    settings.putAll(changes);
    return new Settings(settings);
  }

  private RouteDevice open(Map<String, Object> changes) {
    return (RouteDevice) driver().open(with(changes), host);
  }

  private static Call call(long generation) {
    return new Call("erp", "_any", "name", generation, TestHost.call().deadline(), null, null);
  }

  private static RouteDestination at(String host) {
    return new RouteDestination("dc2", host, 5432, List.of());
  }

  private static void assertDone(Outcome outcome) {
    assertThat(outcome.kind()).as("%s", outcome).isEqualTo(Kind.DONE);
  }
}
