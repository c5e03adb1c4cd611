package io.fenceline.drivers.haproxy;

import inet.ipaddr.IPAddress;
import io.fenceline.driver.Call;
import io.fenceline.driver.Deadline;
import io.fenceline.driver.DeviceException;
import io.fenceline.driver.FenceState;
import io.fenceline.driver.Perimeter;
import io.fenceline.driver.Reading;
import io.fenceline.driver.Settings;
import io.fenceline.drivers.haproxy.HaproxyWorker.HaproxySession;
import io.fenceline.drivers.support.Deadlines;
import io.fenceline.drivers.support.DeviceText;
import io.fenceline.drivers.support.IpAddresses;
import io.fenceline.drivers.support.IpNetworks;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.net.SocketException;
import java.net.SocketTimeoutException;
import java.nio.channels.SocketChannel;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A shield: puts the other sites' networks in an ACL by which a frontend rejects connections, and
 * ends their open sessions.
 */
final class AclShield implements TrafficBlock {
  private static final String NEW_VERSION = "New version created: ";
  private static final String STATISTICS_OF_FRONTENDS = "1";

  private final String acl;
  private final String frontend;
  private final int port;
  private final @Nullable CanaryConnection canary;

  AclShield(Settings settings) {
    acl = HaproxyWorker.name(settings, "acl");
    frontend = HaproxyWorker.name(settings, "frontend");
    port =
        settings
            .number("port")
            .orElseThrow(() -> new DeviceException("shield.port is missing"))
            .intValue();
    canary =
        settings.section("canary").map(section -> CanaryConnection.of(section, port)).orElse(null);
  }

  boolean hasCanary() {
    return canary != null;
  }

  @Override
  public String name() {
    return "ACL " + acl;
  }

  @Override
  public void requireRole(Call call) {
    perimeter(call);
  }

  /**
   * A shield that is up only in part reads UNKNOWN, so that the engine raises or lowers it again,
   * as needed.
   */
  @Override
  public FenceState whenPartlyOpen() {
    return FenceState.UNKNOWN;
  }

  @Override
  public Reading read(HaproxyInstance instance, Call call) {
    List<IPAddress> rejected = rejected(call);
    Reading found = combine(instance.read(call.deadline(), worker -> read(worker, rejected)));
    if (found.state() == FenceState.FENCED) {
      found =
          canary == null
              ? Reading.unknown(
                  found.detail()
                      + ", but nothing shows that a rule rejects by it: add with.shield.canary")
              : tryCanary(canary, instance, call.deadline());
    }
    return instance.allowingForUnseenWorkers(found, call.deadline());
  }

  @Override
  public void close(HaproxyWorker worker, Call call) {
    List<IPAddress> rejected = rejected(call);
    try {
      if (!entries(worker).equals(wanted(rejected))) {
        replace(worker, wanted(rejected));
      }
    } finally {
      // An old process may date from before the ACL, and still has sessions to end.
      sessionsFromRejectedNetworks(worker, rejected).forEach(worker::shutDownSession);
    }
  }

  @Override
  public void open(HaproxyWorker worker) {
    replace(worker, Set.of());
  }

  private Reading read(HaproxyWorker worker, List<IPAddress> rejected) {
    Set<String> entries = entries(worker);
    if (entries.isEmpty()) {
      return Reading.notFenced(worker.withProcessLabel(name() + " is empty"));
    }
    if (!entries.equals(wanted(rejected))) {
      return Reading.unknown(
          worker.withProcessLabel(name() + " has other entries than the plan's"));
    }
    List<String> uses =
        worker.query(
            "get acl", acl, rejected.get(0).getLower().withoutPrefixLength().toCanonicalString());
    if (uses.stream().noneMatch(use -> use.startsWith("type=ip,") && use.contains("match=yes"))) {
      return Reading.unknown(
          worker.withProcessLabel("the configuration matches no address against " + name()));
    }
    // Throws if the frontend does not exist. A misspelt one would otherwise pass, as it has no
    // sessions.
    frontendCounts(worker);
    int open = sessionsFromRejectedNetworks(worker, rejected).size();
    return open > 0
        ? Reading.unknown(
            worker.withProcessLabel("sessions from the other sites are still open: " + open))
        : Reading.fenced(false, name() + " is as the plan says");
  }

  /**
   * Also requires HAProxy's count of denials to rise, which shows that this instance rejected the
   * connection, and not a firewall.
   */
  private Reading tryCanary(CanaryConnection canary, HaproxyInstance instance, Deadline deadline) {
    long before = denials(instance, deadline);
    return canary.isRejected(deadline) && denials(instance, deadline) > before
        ? Reading.fenced(
            false, name() + " is as the plan says, and " + frontend + " rejected the canary")
        : Reading.unknown(
            frontend + " did not reject the canary: does a tcp-request rule use " + name() + "?");
  }

  private long denials(HaproxyInstance instance, Deadline deadline) {
    Map<String, String> counts = instance.read(deadline, this::frontendCounts).get(0);
    return Stream.of("dcon", "dses", "dreq")
        .map(counts::get)
        .mapToLong(HaproxyWorker::number)
        .sum();
  }

  private Map<String, String> frontendCounts(HaproxyWorker worker) {
    return worker.table(",", "show stat", "-1", STATISTICS_OF_FRONTENDS, "-1").stream()
        .filter(row -> frontend.equals(row.get("pxname")))
        .findFirst()
        .orElseThrow(
            () -> new DeviceException(worker.withProcessLabel("there is no frontend " + frontend)));
  }

  /** Entries match only once their version is committed, so a call that dies changes nothing. */
  private void replace(HaproxyWorker worker, Set<String> entries) {
    List<String> answer = worker.query("prepare acl", acl);
    if (answer.size() != 1 || !answer.get(0).startsWith(NEW_VERSION)) {
      throw worker.unexpected("prepare acl", answer);
    }
    String version = "@" + HaproxyWorker.number(answer.get(0).substring(NEW_VERSION.length()));
    entries.forEach(entry -> worker.execute("add acl", version, acl, entry));
    worker.execute("commit acl", version, acl);
  }

  private Set<String> entries(HaproxyWorker worker) {
    List<String> lines = worker.query("show acl", acl);
    if (!lines.stream().allMatch(line -> line.startsWith("0x"))) {
      throw worker.unexpected("show acl " + acl, lines);
    }
    return lines.stream()
        .map(line -> line.substring(line.indexOf(' ') + 1))
        .collect(Collectors.toSet());
  }

  private Set<String> wanted(List<IPAddress> rejected) {
    Set<String> entries = new TreeSet<>();
    rejected.forEach(block -> entries.add(block.toCanonicalString()));
    if (canary != null) {
      entries.add(canary.from());
    }
    return entries;
  }

  private List<HaproxySession> sessionsFromRejectedNetworks(
      HaproxyWorker worker, List<IPAddress> rejected) {
    return worker.sessions().stream()
        .filter(session -> session.frontend().equals(frontend))
        .filter(
            session ->
                session
                    .client()
                    .filter(ip -> rejected.stream().anyMatch(block -> block.contains(ip)))
                    .isPresent())
        .toList();
  }

  private List<IPAddress> rejected(Call call) {
    Perimeter perimeter = perimeter(call);
    if (!perimeter.ports().isEmpty() && !perimeter.ports().contains(port)) {
      throw new DeviceException("the shield's ports do not include the frontend's, " + port);
    }
    List<IPAddress> rejected = IpNetworks.rejected(perimeter, port);
    if (rejected.isEmpty()) {
      throw new DeviceException("no network is left to reject, so this shield would block nothing");
    }
    return rejected;
  }

  private static Perimeter perimeter(Call call) {
    Perimeter perimeter = call.perimeter();
    if (perimeter == null) {
      throw new DeviceException(
          "\"shield\" does not count as a fence, and is only for a target with the role shield");
    }
    return perimeter;
  }

  /**
   * A connection that a raised shield must reject. The runtime API shows an ACL but not the rules,
   * so only traffic can tell whether any rule uses it. It sends no data.
   *
   * @param from an address of this host, which goes into the ACL
   * @param to the frontend's addresses
   */
  private record CanaryConnection(String from, List<String> to, int port) {
    private static final Duration TIMEOUT = Duration.ofSeconds(3);

    static CanaryConnection of(Settings settings, int port) {
      return new CanaryConnection(
          IpAddresses.canonical(settings.text("from")),
          settings.texts("to").stream().map(IpAddresses::canonical).toList(),
          port);
    }

    boolean isRejected(Deadline deadline) {
      return to.stream()
          .allMatch(address -> isRejected(address, Deadlines.cappedAt(deadline, TIMEOUT)));
    }

    private boolean isRejected(String address, Deadline deadline) {
      // A channel's socket ends its waits on an interrupt.
      try (SocketChannel channel = SocketChannel.open()) {
        Socket socket = channel.bind(new InetSocketAddress(from, 0)).socket();
        return isClosedUnanswered(socket, new InetSocketAddress(address, port), deadline);
      } catch (IOException e) {
        throw new DeviceException(
            "the canary cannot connect from " + from + ": " + DeviceText.messageOf(e));
      }
    }

    private static boolean isClosedUnanswered(
        Socket socket, InetSocketAddress frontend, Deadline deadline) throws IOException {
      try {
        socket.connect(frontend, millisLeft(deadline));
        socket.setSoTimeout(millisLeft(deadline));
        return socket.getInputStream().read() < 0;
      } catch (SocketTimeoutException stillOpen) {
        return false;
      } catch (SocketException reset) {
        // A reset may come before the connect returns. HAProxy's own count tells it from a refusal.
        return true;
      }
    }

    private static int millisLeft(Deadline deadline) {
      return (int) deadline.remaining().toMillis() + 1;
    }
  }
}
