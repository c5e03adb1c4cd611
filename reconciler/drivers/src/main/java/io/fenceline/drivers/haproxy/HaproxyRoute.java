package io.fenceline.drivers.haproxy;

import static java.util.stream.Collectors.joining;

import io.fenceline.driver.Call;
import io.fenceline.driver.ConfigurationException;
import io.fenceline.driver.Deadline;
import io.fenceline.driver.DeviceException;
import io.fenceline.driver.FenceState;
import io.fenceline.driver.Outcome;
import io.fenceline.driver.Reading;
import io.fenceline.driver.RouteDestination;
import io.fenceline.driver.RouteDevice;
import io.fenceline.driver.RouteReading;
import io.fenceline.driver.RouteReading.Pointing;
import io.fenceline.drivers.haproxy.HaproxyWorker.HaproxySession;
import io.fenceline.drivers.support.DeviceErrors;
import io.fenceline.drivers.support.DeviceText;
import io.fenceline.drivers.support.NoAnswerException;
import java.util.ArrayList;
import java.util.List;
import java.util.function.UnaryOperator;

/**
 * Enables the owner's server in a backend, and closes every other server of it as a fence would.
 *
 * <p>It cannot hold clients. HAProxy can stop accepting connections, but its open sessions never
 * drain, and the limit to put back would be lost with the leader.
 */
final class HaproxyRoute implements RouteDevice {
  private final HaproxyGroup group;
  private final String backend;
  private final UnaryOperator<String> serverOfSite;

  HaproxyRoute(HaproxyGroup group, String backend, UnaryOperator<String> serverOfSite) {
    this.group = group;
    this.backend = backend;
    this.serverOfSite = serverOfSite;
  }

  @Override
  public Reading check(Call call) {
    return DeviceErrors.catchAsReading(
        () -> {
          group.map(
              call,
              (instance, share) ->
                  instance.read(
                      share.deadline(), worker -> worker.old() ? List.of() : servers(worker)));
          return Reading.notFenced("every instance has the backend " + backend);
        });
  }

  /**
   * One instance that points elsewhere is reported, and so corrected, while another is down. A
   * standby with no server is an error now, so that a move is not the first to find out.
   */
  @Override
  public RouteReading readRoute(Call call, RouteDestination destination) {
    String owner = serverOfSite.apply(destination.site());
    List<String> standbys = destination.otherSites().stream().map(serverOfSite).toList();
    List<String> faults = new ArrayList<>();
    Outcome read =
        group.change(
            call,
            "",
            (instance, share) -> {
              faults(instance, owner, share.deadline())
                  .forEach(fault -> faults.add(instance.socket().name() + ": " + fault));
              instance.read(
                  share.deadline(),
                  worker -> worker.old() ? List.of() : serversIncluding(worker, standbys));
              return Outcome.done("");
            });
    if (!faults.isEmpty()) {
      return new RouteReading(Pointing.ELSEWHERE, false, String.join("; ", faults));
    }
    return switch (read.kind()) {
      case DONE -> new RouteReading(Pointing.THERE, false, onlyEnabled(owner));
      case NO_ANSWER -> throw new NoAnswerException(read.detail());
      default -> throw new DeviceException(read.detail());
    };
  }

  @Override
  public Outcome point(Call call, RouteDestination destination) {
    String owner = serverOfSite.apply(destination.site());
    return group.change(
        call,
        onlyEnabled(owner),
        (instance, share) -> {
          List<String> left =
              HaproxyGroup.repeatUntil(
                  share,
                  () -> {
                    instance.change(share.deadline(), worker -> point(worker, owner, share));
                    return faults(instance, owner, share.deadline());
                  },
                  List::isEmpty);
          return left.isEmpty() ? Outcome.done("") : Outcome.failed(String.join("; ", left));
        });
  }

  private void point(HaproxyWorker worker, String owner, Call call) {
    if (worker.old()) {
      straySessions(worker, owner).forEach(worker::shutDownSession);
    } else {
      // The others close first, so that two sites never get clients at once.
      otherServers(worker, owner).forEach(server -> server.close(worker, call));
      new ServerFence(backend, owner).open(worker);
    }
  }

  /** What keeps an instance from sending clients to the owner alone. */
  private List<String> faults(HaproxyInstance instance, String owner, Deadline deadline) {
    return instance.read(deadline, worker -> faults(worker, owner)).stream()
        .flatMap(List::stream)
        .toList();
  }

  private List<String> faults(HaproxyWorker worker, String owner) {
    if (worker.old()) {
      int open = straySessions(worker, owner).size();
      return open == 0
          ? List.of()
          : List.of(worker.withProcessLabel("other servers have sessions still open: " + open));
    }
    List<String> faults = new ArrayList<>();
    for (ServerFence other : otherServers(worker, owner)) {
      Reading reading = other.readCurrent(worker);
      if (reading.state() == FenceState.NOT_FENCED) {
        faults.add(reading.detail());
      }
    }
    if (!new ServerFence(backend, owner).isEnabled(worker)) {
      faults.add(backend + "/" + owner + " is not enabled");
    }
    return faults;
  }

  /** Throws if the owner has no server, so that a misspelt name closes nothing. */
  private List<ServerFence> otherServers(HaproxyWorker worker, String owner) {
    return serversIncluding(worker, List.of(owner)).stream()
        .filter(server -> !server.equals(owner))
        .map(server -> new ServerFence(backend, server))
        .toList();
  }

  /** The backend's servers. Throws if one of those expected is not among them. */
  private List<String> serversIncluding(HaproxyWorker worker, List<String> expected) {
    List<String> servers = servers(worker);
    for (String server : expected) {
      if (!servers.contains(server)) {
        throw new ConfigurationException(
            "the backend %s has no server %s, only %s: name each server after its site, or set with.servers"
                .formatted(
                    backend,
                    server,
                    servers.stream().map(DeviceText::quote).collect(joining(", "))));
      }
    }
    return servers;
  }

  private List<String> servers(HaproxyWorker worker) {
    return worker.table(" ", "show servers state", backend).stream()
        .map(row -> row.getOrDefault("srv_name", ""))
        .toList();
  }

  /** A process that a reload has replaced refuses to change a server, but can end a session. */
  private List<HaproxySession> straySessions(HaproxyWorker worker, String owner) {
    return worker.sessions().stream()
        .filter(session -> session.backend().equals(backend))
        .filter(session -> session.hasServer() && !session.server().equals(owner))
        .toList();
  }

  private String onlyEnabled(String owner) {
    return "only " + backend + "/" + owner + " is enabled";
  }
}
