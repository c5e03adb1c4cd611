package io.fenceline.drivers.address;

import static io.fenceline.drivers.TestHost.call;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.fenceline.conformance.Fault;
import io.fenceline.conformance.Repair;
import io.fenceline.conformance.RouteConformance;
import io.fenceline.driver.ConfigurationException;
import io.fenceline.driver.Driver;
import io.fenceline.driver.Outcome;
import io.fenceline.driver.Outcome.Kind;
import io.fenceline.driver.RouteReading.Pointing;
import io.fenceline.driver.Settings;
import io.fenceline.driver.SiteRoute;
import io.fenceline.drivers.TestHost;
import io.fenceline.testkit.Services;
import io.fenceline.testkit.netns.Namespaces;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Callable;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Two hosts and a client on one bridge, each in its own network namespace. */
class FloatingAddressTest extends RouteConformance {
  private static final String ADDRESS = "192.0.2.100";

  private static final String FAULTS =
      """
      if [ -e "$0/HUNG" ]; then sleep 600; fi
      case "$*" in *" address add "* | *" address del "*) [ ! -e "$0/LYING" ] || exit 0 ;; esac
      case "$1" in */arping) [ ! -e "$0/MUTE" ] || { echo no socket >&2; exit 2; } ;; esac
      exec "$@"
      """;

  @AutoClose private final Namespaces client = Namespaces.create();
  @AutoClose private final Namespaces dc1 = Namespaces.create();
  @AutoClose private final Namespaces dc2 = Namespaces.create();
  @TempDir Path dir;

  @BeforeEach
  void connect() {
    Services.program("arping", "iputils-arping");
    client.wire("port1", dc1, "eth0");
    client.wire("port2", dc2, "eth0");
    client.ip(
        """
        link add name eth0 type bridge mcast_snooping 0
        link set port1 master eth0 up
        link set port2 master eth0 up""");
    configure(dc1, 1);
    configure(dc2, 2);
    configure(client, 9);
    for (Namespaces host : List.of(dc1, dc2, client)) {
      eventually(() -> host.run("ip", "link", "show", "eth0").contains("state UP"));
    }
  }

  @ParameterizedTest
  @CsvSource({"192.0.2.100, 192.0.2.9, 192.0.2.1", "2001:db8::8, 2001:db8::9, 2001:db8::1"})
  void itMovesOnlyOnceTheOldHostIsSilentAndTheClientLearnsOfIt(
      String address, String ofClient, String ofDc1) {
    try (SiteRoute first = open(dc1, Map.of("address", address));
        SiteRoute second = open(dc2, Map.of("address", address, "interface", "eth0"))) {
      assertDone(first.point(call(), destination("dc1")));
      assertThat(dc1.run("ip", "route", "get", ofClient)).contains("src " + ofDc1 + " ");
      client.ip("neigh replace " + address + " dev eth0 use");
      eventually(() -> clientSees(address, 1));

      Outcome refused = second.point(call(), destination("dc2"));
      assertThat(refused.detail()).contains(hardwareAddress(1) + " still answers for " + address);
      assertThat(has(dc2, address)).isFalse();

      assertDone(first.withdraw(call()));
      assertDone(second.point(call(), destination("dc2")));
      // The client sends nothing, so only an announcement can change what it knows.
      eventually(() -> clientSees(address, 2));

      // A host that has lost its power is silent too.
      client.ip("link set port2 down");
      assertDone(first.point(call(), destination("dc1")));
      eventually(() -> clientSees(address, 1));
    }
  }

  @Test
  void anAddressThatTheKernelFoundElsewhereIsAddedAgainAndWaitedFor() {
    String address = "2001:db8::8";
    dc1.tune("ipv6/conf/eth0/accept_dad", "1");
    dc2.ip("address add " + address + "/128 dev eth0");
    eventually(() -> !dc2.run("ip", "address", "show").contains("tentative"));
    dc1.ip("address add " + address + "/128 dev eth0");
    try (SiteRoute route = open(dc1, Map.of("address", address))) {
      eventually(() -> route.readRoute(call(), destination("dc1")).detail().contains("had it too"));
      dc2.ip("address del " + address + "/128 dev eth0");
      assertDone(route.point(call(), destination("dc1")));
      assertThat(dc1.run("ip", "address", "show")).contains(address).doesNotContain("tentative");
    }
  }

  @Test
  void aHostsOwnAddressOrAWrongInterfaceIsRefused() {
    SiteRoute own = open(dc1, Map.of("address", "192.0.2.1"));
    assertThat(own.withdraw(call()).detail()).contains("this host's own configuration of eth0");
    assertThat(has(dc1, "192.0.2.1")).isTrue();
    assertThat(open(dc1, Map.of("address", "198.51.100.1")).check(call()).detail())
        .contains("no subnet of this host contains");
    assertThat(open(dc1, Map.of("address", ADDRESS, "interface", "eth7")).check(call()).detail())
        .contains("no interface eth7");
    dc1.ip("link set eth0 down");
    assertThat(open(dc1, settings()).point(call(), destination("dc1")).detail())
        .isEqualTo("eth0 has no link");
    for (String address : List.of("127.0.0.1", "0.0.0.0", "ff02::1", "fe80::1", "192.0.2")) {
      assertThatThrownBy(() -> driver().describe(new Settings(Map.of("address", address))))
          .isInstanceOf(ConfigurationException.class);
    }
  }

  @Test
  void aFailedAnnouncementIsReportedAndRepeated() throws IOException {
    Path mute = Files.createFile(dir.resolve("MUTE"));
    try (SiteRoute route = open(dc1, settings())) {
      route.point(call(), destination("dc1"));
      eventually(() -> route.readRoute(call(), destination("dc1")).detail().contains("no socket"));
      Files.delete(mute);
      assertDone(route.point(call(), destination("dc1")));
      assertThat(route.readRoute(call(), destination("dc1")).pointing()).isEqualTo(Pointing.THERE);
    }
  }

  @Override
  protected Driver driver() {
    return driverAt(dc1);
  }

  @Override
  protected Map<String, Object> settings() {
    return Map.of("address", ADDRESS);
  }

  @Override
  protected boolean sendsClientsTo(String site) {
    return has(dc1, ADDRESS);
  }

  /** The device is the node's own kernel. */
  @Override
  protected Set<Fault> impossibleFaults() {
    return Set.of(Fault.DEAD);
  }

  @Override
  protected Repair cause(Fault fault) throws IOException {
    Path flag = Files.createFile(dir.resolve(fault.name()));
    return () -> Files.delete(flag);
  }

  @Override
  protected int openConnections() {
    return 0;
  }

  private Driver driverAt(Namespaces host) {
    return new AddressRouteDriver(
        new HostNetwork(host.enter(List.of("sh", "-c", FAULTS, dir.toString()))));
  }

  private SiteRoute open(Namespaces host, Map<String, Object> settings) {
    return (SiteRoute) driverAt(host).open(new Settings(settings), new TestHost(dir));
  }

  private static void configure(Namespaces host, int number) {
    host.tune("ipv6/conf/eth0/accept_dad", "0");
    host.ip(
        """
        link set eth0 address %s up
        address add 192.0.2.%d/24 dev eth0
        address add 2001:db8::%d/64 dev eth0"""
            .formatted(hardwareAddress(number), number, number));
  }

  private static String hardwareAddress(int number) {
    return "02:00:00:00:00:0" + number;
  }

  private boolean clientSees(String address, int host) {
    return client.run("ip", "neigh", "show", "to", address).contains(hardwareAddress(host));
  }

  private static boolean has(Namespaces host, String address) {
    return host.run("ip", "address", "show").contains(" " + address + "/");
  }

  private static void eventually(Callable<Boolean> condition) {
    await().atMost(Duration.ofSeconds(30)).pollDelay(Duration.ZERO).until(condition);
  }

  private static void assertDone(Outcome outcome) {
    assertThat(outcome.kind()).as("%s", outcome).isEqualTo(Kind.DONE);
  }
}
