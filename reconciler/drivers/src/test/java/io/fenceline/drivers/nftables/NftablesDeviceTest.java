package io.fenceline.drivers.nftables;

import static org.assertj.core.api.Assertions.assertThat;

import io.fenceline.driver.Call;
import io.fenceline.driver.Deadline;
import io.fenceline.driver.FenceState;
import io.fenceline.driver.Outcome;
import io.fenceline.driver.Perimeter;
import io.fenceline.driver.Perimeter.Allowance;
import io.fenceline.driver.Reading;
import io.fenceline.driver.Settings;
import io.fenceline.testkit.netns.Namespaces;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Real packets from an old site, through a gateway, to the owner. Each is a namespace. */
class NftablesDeviceTest {
  private static final String CLIENT = "192.0.2.50";
  private static final String REPLICA = "192.0.2.11";
  private static final String BACKUP = "192.0.2.40";
  private static final String STRANGER = "192.0.2.200";
  private static final String OWNER = "198.51.100.11";
  private static final String OWNER_TOO = "198.51.100.12";
  private static final String CLIENT6 = "2001:db8:1::50";
  private static final String REPLICA6 = "2001:db8:1::11";
  private static final String OWNER6 = "2001:db8:2::11";
  private static final String TABLE = "inet fenceline/erp/dc2/edge";
  private static final List<String> REJECT = List.of("192.0.2.0/25", "2001:db8:1::/48");
  private static final List<String> REPLICAS = List.of(REPLICA, REPLICA6);
  private static final Perimeter LISTED =
      new Perimeter(
          List.of(6432, 5432),
          REJECT,
          REPLICAS,
          List.of(new Allowance(List.of(BACKUP + "/32"), List.of(5432))));
  private static final Perimeter ALL =
      new Perimeter(List.of(), REJECT, REPLICAS, List.of(new Allowance(List.of(), List.of(2380))));

  private final List<Namespaces> machines = new ArrayList<>();
  private Namespaces owner;
  private Namespaces gateway;
  private NamespacePeer server;
  private NamespacePeer client;
  private NftablesDevice shield;

  @BeforeEach
  void wire() {
    gateway = machine();
    gateway.tune("ipv4/ip_forward", "1");
    gateway.tune("ipv6/conf/all/forwarding", "1");
    client =
        new NamespacePeer(
            behind(
                "old",
                "192.0.2.1",
                "2001:db8:1::1",
                CLIENT,
                REPLICA,
                BACKUP,
                STRANGER,
                CLIENT6,
                REPLICA6));
    owner = behind("new", "198.51.100.1", "2001:db8:2::1", OWNER, OWNER_TOO, OWNER6);
    server = new NamespacePeer(owner);
    List.of(5432, 6432, 2380).forEach(port -> server.does("listen", port));
    client.does("listen", 443);
    shield = device(owner, Map.of());
  }

  @AfterEach
  void unwire() {
    machines.forEach(Namespaces::close);
  }

  private Namespaces machine() {
    Namespaces machine = Namespaces.create();
    machines.add(machine);
    machine.tune("ipv6/conf/default/accept_dad", "0");
    return machine;
  }

  private Namespaces behind(String port, String router, String router6, String... addresses) {
    Namespaces machine = machine();
    gateway.wire(port, machine, "eth0");
    gateway.ip(configure(port, router, router6));
    machine.ip(
        configure("eth0", addresses)
            + "route add default via %s\nroute add default via %s".formatted(router, router6));
    return machine;
  }

  private static String configure(String link, String... addresses) {
    StringBuilder commands = new StringBuilder("link set dev " + link + " up\n");
    for (String address : addresses) {
      commands.append(
          "addr add %s/%d dev %s\n".formatted(address, address.contains(":") ? 64 : 24, link));
    }
    return commands.toString();
  }

  private static NftablesDevice device(Namespaces machine, Map<String, Object> with) {
    return new NftablesDevice(new Settings(with), new Nft(machine.enter(List.of())));
  }

  /** nft opens /dev/stdin anew, so the pipe must be that user's own, as it is under a node. */
  private NftablesDevice asNobody(String... capabilities) {
    List<String> launcher = new ArrayList<>(List.of("setpriv", "--reuid=65534"));
    launcher.addAll(List.of(capabilities));
    launcher.addAll(List.of("sh", "-c", "cat | \"$@\"", "sh"));
    return new NftablesDevice(new Settings(Map.of()), new Nft(owner.enter(launcher)));
  }

  private static Call call(String plan, Perimeter perimeter) {
    return new Call(
        plan, "dc2", "edge", 7, Deadline.after(Duration.ofSeconds(90)), null, perimeter);
  }

  private static Call call(Perimeter perimeter) {
    return call("erp", perimeter);
  }

  private void raise(Call call) {
    Outcome outcome = shield.fence(call);
    assertThat(outcome.kind()).as(outcome.detail()).isEqualTo(Outcome.Kind.DONE);
    Reading reading = shield.check(call);
    assertThat(reading.state()).as(reading.detail()).isEqualTo(FenceState.FENCED);
  }

  private String connect(String from, String to, int port) {
    return client.does("connect", "probe", from, to, port);
  }

  private void placeAt(String hook) {
    shield = device(hook.equals("forward") ? gateway : owner, Map.of("hook", hook));
  }

  @ParameterizedTest
  @ValueSource(strings = {"input", "forward", "both"})
  void blocksTheOldSitesClientsAndNothingElse(String hook) {
    placeAt(hook);
    raise(call(LISTED));
    assertThat(connect(CLIENT, OWNER, 5432)).isEqualTo("reset");
    assertThat(connect(CLIENT6, OWNER6, 6432)).isEqualTo("reset");
    assertThat(connect(BACKUP, OWNER, 6432)).isEqualTo("reset");
    assertThat(connect(BACKUP, OWNER, 5432)).isEqualTo("ok");
    assertThat(connect(REPLICA, OWNER, 5432)).isEqualTo("ok");
    assertThat(connect(REPLICA6, OWNER6, 5432)).isEqualTo("ok");
    assertThat(connect(STRANGER, OWNER, 5432)).isEqualTo("ok");
    assertThat(connect(CLIENT, OWNER, 2380)).isEqualTo("ok");
    assertThat(server.does("connect", "bmc", OWNER, CLIENT, 443)).isEqualTo("ok");

    assertThat(shield.unfence(call(LISTED)).kind()).isEqualTo(Outcome.Kind.DONE);
    assertThat(shield.check(call(LISTED)).state()).isEqualTo(FenceState.NOT_FENCED);
    assertThat(owner.nft("list ruleset") + gateway.nft("list ruleset")).isEmpty();
    assertThat(connect(CLIENT, OWNER, 5432)).isEqualTo("ok");
    assertThat(shield.unfence(call(LISTED)).kind()).isEqualTo(Outcome.Kind.DONE);
  }

  @ParameterizedTest
  @ValueSource(strings = {"input", "forward"})
  void onAllPortsTheOwnerStillReachesTheOldSite(String hook) {
    placeAt(hook);
    raise(call(ALL));
    assertThat(connect(CLIENT, OWNER, 6432)).isEqualTo("reset");
    assertThat(connect(CLIENT6, OWNER6, 5432)).isEqualTo("reset");
    assertThat(connect(CLIENT6, OWNER6, 2380)).isEqualTo("ok");
    assertThat(server.does("connect", "bmc", OWNER6, CLIENT6, 443)).isEqualTo("ok");
    client.does("accept", "bmc", 443);
    client.does("send", "bmc", "r");
    assertThat(server.does("read", "bmc")).isEqualTo("r");
    client.does("udp-send", OWNER);
    assertThat(server.does("udp-read")).isEqualTo("ok");
  }

  @ParameterizedTest
  @CsvSource({
    "input, false, false",
    "input, false, true",
    "input, true, false",
    "input, true, true",
    "forward, false, false",
    "forward, true, false",
    "forward, true, true"
  })
  void aWriteOnAnOpenConnectionNeverArrives(String hook, boolean allPorts, boolean serverFirst) {
    placeAt(hook);
    Call call = call(allPorts ? ALL : LISTED);
    client.does("connect", "old", CLIENT, OWNER, 5432);
    server.does("accept", "old", 5432);
    client.does("send", "old", "1");
    assertThat(server.does("read", "old")).isEqualTo("1");

    raise(call);
    if (serverFirst) {
      server.does("send", "old", "s");
    }
    client.does("send", "old", "2");
    String heard = client.does("read", "old");
    assertThat(heard.equals("s") ? client.does("read", "old") : heard).isIn("reset", "closed");

    // The client's end is gone, so speaking to it ends the server's, with nothing left to read.
    shield.unfence(call);
    server.does("send", "old", "s");
    assertThat(server.does("read", "old")).isIn("reset", "closed");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      flush ruleset                                    | NOT_FENCED | there is no table
      flush table TABLE                                | NOT_FENCED | flushed
      add table TABLE { flags dormant; }               | NOT_FENCED | dormant
      flush chain TABLE input                          | UNKNOWN    | other rules
      insert rule TABLE inbound accept                 | UNKNOWN    | other rules
      insert rule TABLE inbound ip6 saddr ::/0 return  | UNKNOWN    | other rules
      """)
  void editedRulesAreDetectedAndRaisingReplacesThem(
      String command, FenceState state, String detail) {
    raise(call(LISTED));
    owner.nft(command.replace("TABLE", TABLE));
    assertThat(connect(CLIENT6, OWNER6, 5432)).isEqualTo("ok");
    assertThat(shield.check(call(LISTED)).state()).isEqualTo(state);
    assertThat(shield.check(call(LISTED)).detail()).contains(detail);
    raise(call(LISTED));
    assertThat(connect(CLIENT6, OWNER6, 5432)).isEqualTo("reset");
  }

  @Test
  void rulesForAnOlderPlanAreNeitherUpNorDown() {
    raise(call(LISTED));
    Perimeter newer = new Perimeter(List.of(5432, 6433), REJECT, REPLICAS, LISTED.allow());
    assertThat(shield.check(call(newer)).state()).isEqualTo(FenceState.UNKNOWN);
  }

  @Test
  void raisingItAgainOpensNoGap() {
    raise(call(LISTED));
    CompletableFuture<Void> raises =
        CompletableFuture.runAsync(() -> IntStream.range(0, 10).forEach(i -> raise(call(LISTED))));
    do {
      assertThat(connect(CLIENT, OWNER, 5432)).isEqualTo("reset");
    } while (!raises.isDone());
    raises.join();
  }

  @Test
  void plansOnOneHostAndItsOwnFirewallAreIndependent() {
    owner.nft(
        "table inet filter { chain input { type filter hook input priority -50; accept; }; }");
    String firewall = owner.nft("list ruleset");
    Call first = call("1.erp-db", new Perimeter(List.of(5432), REJECT, List.of(), List.of()));
    Call second = call("1.erp", new Perimeter(List.of(6432), REJECT, List.of(CLIENT), List.of()));
    raise(first);
    assertThat(shield.check(second).state()).isEqualTo(FenceState.NOT_FENCED);
    raise(second);
    assertThat(connect(CLIENT, OWNER, 5432)).isEqualTo("reset");

    shield.unfence(first);
    assertThat(connect(BACKUP, OWNER, 5432)).isEqualTo("ok");
    assertThat(connect(BACKUP, OWNER, 6432)).isEqualTo("reset");
    shield.unfence(second);
    assertThat(owner.nft("list ruleset")).isEqualTo(firewall);
  }

  @Test
  void destinationsLeaveOtherAddressesAlone() {
    shield = device(owner, Map.of("destinations", List.of(OWNER, "2001:DB8:2:0::11")));
    raise(call(ALL));
    assertThat(connect(CLIENT, OWNER, 5432)).isEqualTo("reset");
    assertThat(connect(CLIENT6, OWNER6, 5432)).isEqualTo("reset");
    assertThat(connect(CLIENT, OWNER_TOO, 5432)).isEqualTo("ok");
  }

  @Test
  void everyFormOfNetworkAndALargePerimeterReadBack() {
    List<String> networks =
        new ArrayList<>(List.of("0.0.0.0/0", "::/0", "10.0.0.0/8", "::ffff:a00:0/104", "::2/128"));
    IntStream.range(0, 1500).forEach(i -> networks.add("2001:db8:%x::/48".formatted(i)));
    Allowance anyPort = new Allowance(List.of("192.0.2.0/26", "192.0.2.64/26"), List.of());
    raise(call(new Perimeter(List.of(), networks, List.of("192.0.2.0/30"), List.of(anyPort))));
    List<Integer> ports = IntStream.rangeClosed(1, 256).boxed().toList();
    raise(call(new Perimeter(ports, networks.subList(0, 50), List.of(), List.of())));
  }

  @Test
  void withoutPrivilegeItIsUnknownNotDown() {
    shield = asNobody();
    assertThat(shield.check(call(LISTED)).state()).isEqualTo(FenceState.UNKNOWN);
    assertThat(shield.check(call(LISTED)).detail()).contains("CAP_NET_ADMIN");
    assertThat(shield.fence(call(LISTED)).kind()).isEqualTo(Outcome.Kind.FAILED);
    assertThat(shield.unfence(call(LISTED)).kind()).isEqualTo(Outcome.Kind.FAILED);
  }

  @Test
  void oneCapabilityIsEnough() {
    shield = asNobody("--inh-caps=+net_admin", "--ambient-caps=+net_admin");
    raise(call(LISTED));
    assertThat(connect(CLIENT, OWNER, 5432)).isEqualTo("reset");
  }

  @Test
  void badInputChangesNothing() {
    Perimeter empty = new Perimeter(List.of(5432), List.of(), List.of(), List.of());
    Perimeter named = new Perimeter(List.of(), List.of("db.example.com"), List.of(), List.of());
    assertThat(shield.fence(call(empty)).detail()).contains("would block nothing");
    assertThat(shield.fence(call(named)).detail()).contains("not an IP address");
    assertThat(shield.fence(call(null)).detail()).contains("role shield");
    assertThat(shield.fence(call("a; b", LISTED)).detail()).contains("cannot name a table");
    assertThat(owner.nft("list ruleset")).isEmpty();
  }
}
