package io.fenceline.drivers.haproxy;

import io.fenceline.driver.Call;
import io.fenceline.driver.DeviceException;
import io.fenceline.driver.FenceState;
import io.fenceline.driver.Reading;
import io.fenceline.driver.Settings;
import io.fenceline.driver.Transience;
import io.fenceline.drivers.haproxy.HaproxyWorker.HaproxySession;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** A fence: puts a site's server in maintenance, and ends every connection to it. */
final class ServerFence implements TrafficBlock {
  // Bits of srv_admin_state. Maintenance that is inherited, or comes from DNS, ends by itself.
  private static final int FORCED_MAINTENANCE = 0x01;
  private static final int DISABLED_IN_CONFIGURATION = 0x04;
  private static final int FORCED_DRAIN = 0x08;

  private static final String STATISTICS_OF_SERVERS = "4";

  private final String backend;
  private final String server;
  private final boolean disabledIsDurable;

  ServerFence(Settings settings) {
    backend = HaproxyWorker.name(settings, "backend");
    server = HaproxyWorker.name(settings, "name");
    disabledIsDurable = settings.flag("disabled_is_durable").orElse(false);
  }

  /** A server of a route. */
  ServerFence(String backend, String server) {
    this.backend = backend;
    this.server = server;
    this.disabledIsDurable = false;
  }

  @Override
  public String name() {
    return backend + "/" + server;
  }

  @Override
  public void requireRole(Call call) {
    if (call.perimeter() != null) {
      throw new DeviceException(
          "as a shield, \"server\" would cut off the owner itself; use \"shield\"");
    }
  }

  /** A single open instance is enough for a write to get through. */
  @Override
  public FenceState whenPartlyOpen() {
    return FenceState.NOT_FENCED;
  }

  @Override
  public Reading read(HaproxyInstance instance, Call call) {
    List<Reading> readings =
        instance.read(
            call.deadline(), worker -> worker.old() ? readOld(worker) : readCurrent(worker));
    return instance.allowingForUnseenWorkers(combine(readings), call.deadline());
  }

  @Override
  public Optional<Transience> transience(HaproxyInstance instance, Call call) {
    boolean durable =
        disabledIsDurable
            && !instance
                .read(
                    call.deadline(),
                    worker -> worker.old() || has(state(worker), DISABLED_IN_CONFIGURATION))
                .contains(false);
    return durable
        ? Optional.empty()
        : Optional.of(
            new Transience(
                "a reload or restart of HAProxy takes " + name() + " out of maintenance",
                "mark the server disabled in every haproxy.cfg, and commit with.server.disabled_is_durable: true"));
  }

  @Override
  public void close(HaproxyWorker worker, Call call) {
    if (worker.old()) {
      // A stopping process refuses every command that names a server.
      worker.sessions().stream().filter(this::isOnServer).forEach(worker::shutDownSession);
    } else {
      worker.execute("set server", name(), "state", "maint");
      worker.execute("shutdown sessions server", name());
    }
  }

  @Override
  public void open(HaproxyWorker worker) {
    if (!worker.old()) {
      worker.execute("set server", name(), "state", "ready");
    }
  }

  /** Whether it is in the state that {@link #open} sets. */
  boolean isEnabled(HaproxyWorker worker) {
    return !has(state(worker), FORCED_MAINTENANCE | FORCED_DRAIN);
  }

  Reading readCurrent(HaproxyWorker worker) {
    Map<String, String> state = state(worker);
    if (!has(state, FORCED_MAINTENANCE)) {
      return Reading.notFenced(name() + " is not in maintenance");
    }
    Map<String, String> counts =
        rowOf(
            worker,
            "svname",
            worker.table(
                ",",
                "show stat",
                state.getOrDefault("be_id", ""),
                STATISTICS_OF_SERVERS,
                state.getOrDefault("srv_id", "")));
    long sessions =
        HaproxyWorker.number(counts.get("scur")) + HaproxyWorker.number(counts.get("qcur"));
    if (sessions > 0) {
      return Reading.notFenced(
          name() + " is in maintenance, with sessions still open: " + sessions);
    }
    if (HaproxyWorker.number(counts.get("srv_icur")) > 0) {
      return Reading.unknown(name() + " is in maintenance, but has idle connections");
    }
    return disabledIsDurable && has(state, DISABLED_IN_CONFIGURATION)
        ? Reading.fenced(true, name() + " is in maintenance with no session, and starts disabled")
        : Reading.fenced(
            false, name() + " is in maintenance with no session, until a reload or restart");
  }

  /**
   * Reads a process that a reload has replaced. It accepts no new connections and never restarts,
   * so it does not affect durability.
   */
  private Reading readOld(HaproxyWorker worker) {
    boolean inMaintenance = has(state(worker), FORCED_MAINTENANCE);
    // Count connections before listing sessions. Their number only falls, so a connection without a
    // server cannot be missed.
    long connections = worker.info("CurrConns");
    List<HaproxySession> sessions = worker.sessions();
    long open = sessions.stream().filter(this::isOnServer).count();
    if (open > 0) {
      return Reading.notFenced(
          worker.withProcessLabel(name() + " has sessions still open: " + open));
    }
    long elsewhere =
        sessions.stream()
            .filter(HaproxySession::hasServer)
            .map(HaproxySession::source)
            .distinct()
            .count();
    return inMaintenance || connections <= elsewhere
        ? Reading.fenced(true, worker.withProcessLabel("it has no session"))
        : Reading.unknown(
            worker.withProcessLabel("a client has no server yet, and may get " + name()));
  }

  private boolean isOnServer(HaproxySession session) {
    return session.backend().equals(backend) && session.server().equals(server);
  }

  private Map<String, String> state(HaproxyWorker worker) {
    return rowOf(worker, "srv_name", worker.table(" ", "show servers state", backend));
  }

  private Map<String, String> rowOf(
      HaproxyWorker worker, String column, List<Map<String, String>> rows) {
    return rows.stream()
        .filter(row -> server.equals(row.get(column)))
        .findFirst()
        .orElseThrow(
            () -> new DeviceException(worker.withProcessLabel("there is no server " + name())));
  }

  private static boolean has(Map<String, String> state, int flag) {
    return (HaproxyWorker.number(state.get("srv_admin_state")) & flag) != 0;
  }
}
