package io.fenceline.sim.world;

import static java.util.Objects.requireNonNull;

import io.fenceline.driver.Ability;
import io.fenceline.driver.Layer;
import io.fenceline.driver.Outcome;
import io.fenceline.driver.Progress;
import io.fenceline.driver.Readiness;
import io.fenceline.driver.Reading;
import io.fenceline.driver.Upstream;
import io.fenceline.engine.port.Devices;
import io.fenceline.model.call.CallResult;
import io.fenceline.model.call.RestartLimits;
import io.fenceline.model.plan.SiteName;
import io.fenceline.model.plan.Target;
import io.fenceline.model.state.Action;
import io.fenceline.model.state.Tick;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** What each call does to the world, once it has reached its device. */
final class SimDrivers {
  private static final long COPY_STEPS = 6;

  private final SimWorld world;

  SimDrivers(SimWorld world) {
    this.world = world;
  }

  CallResult call(Devices.Task task) {
    SimInstance instance = world.at(task.plan(), task.site());
    SimHost host = instance.host();
    Tick began = task.began();
    SimDatabase database = instance.database();
    if (PlanTemplate.hasWrongPort(task.target()) && task.action() != Action.CHECK) {
      return CallResult.error(task.action(), began, "it runs on another port");
    }
    if (task.target().name().equals(PlanTemplate.DATABASE)
        && database.disk() != SimDatabase.Disk.HAS_DATA) {
      Optional<CallResult> result = callWithoutData(task, instance);
      if (result.isPresent()) {
        return result.get();
      }
    }
    if (task.action() == Action.UNFENCE
        && task.target().layer() == Layer.WORKLOAD
        && database.cannotBePromoted()) {
      return CallResult.error(task.action(), began, "its disk is full");
    }
    return switch (task.action()) {
      case WATCH_ROUTE, READ_ROUTE, POINT_ROUTE, WITHDRAW_ROUTE, HOLD_ROUTE, RELEASE_ROUTE ->
          throw new IllegalArgumentException("a site's target is no route");
      case SEAL_EMPTY -> done(task, database::sealIfEmpty);
      case CHECK -> CallResult.of(began, check(task.target(), instance));
      case CHECK_SWITCHOVER ->
          database.isRunning()
              ? CallResult.of(began, instance.switchover().check())
              : CallResult.error(task.action(), began, "it is not running");
      case PREPARE_SWITCHOVER -> CallResult.of(began, instance.switchover().prepare(), null);
      case FINISH_ARCHIVING -> CallResult.of(began, instance.switchover().finishArchiving(), null);
      case FENCE, UNFENCE -> {
        Outcome outcome = task.cleanStop() ? instance.switchover().stopCleanly() : Outcome.done("");
        if (outcome.kind() == Outcome.Kind.DONE) {
          change(task, instance);
        }
        yield CallResult.of(began, outcome, null);
      }
      case ARM, RENEW -> {
        boolean done = task.action() == Action.ARM || host.isDeadmanRunning();
        if (done) {
          host.restartDeadman(task.target().expiresAfter());
        }
        yield CallResult.of(
            began, done ? Outcome.done("") : Outcome.failed("it is not running"), null);
      }
      case DISARM -> {
        host.stopDeadman();
        yield CallResult.of(began, Outcome.done(""), null);
      }
      case READINESS -> CallResult.of(began, readiness(instance, upstream(task)));
      case POSITION, PROGRESS ->
          database.isConfiguredAsPrimary()
              ? CallResult.error(task.action(), began, "it is not a standby")
              : CallResult.of(
                  began,
                  Outcome.done(""),
                  task.action() == Action.POSITION
                      ? database.position()
                      : Integer.toString(database.length()));
      case START_STANDBY -> CallResult.of(began, startStandby(instance), null);
      case CATCH_UP ->
          CallResult.of(
              began, catchUp(instance, upstream(task), requireNonNull(task.argument())), null);
      case INSTALL_GATE -> done(task, instance::installGate);
      case REMOVE_GATE -> done(task, instance::removeGate);
      case RESTORE_POLICY -> done(task, host::restorePolicy);
      case PERMIT_STANDBY, PERMIT_PRIMARY ->
          CallResult.of(
              began,
              instance.permit(
                      task.action() == Action.PERMIT_PRIMARY ? task.generation().value() : -1)
                  ? Outcome.done("")
                  : Outcome.failed("it is a stopped primary"),
              null);
      case CHECK_RESTART -> RestartLimits.toResult(began, instance.restarts().check());
      case RESTART -> CallResult.of(began, instance.restarts().stop(task), null);
      case READ_COMMITS, APPLY_REQUIRED -> callCommits(task, instance);
      case MAINTAIN_REPLICATION -> CallResult.of(began, Outcome.done(""), null);
      case MEASURE_LAG, MAKE_COPY, PROMOTE_COPY, CHECK_COPY, REMOVE_COPY ->
          throw new IllegalArgumentException("a drill's calls go to its copy");
      case LAST_IN_STEP, WATCH_COMMITS, WATCH_DRILL ->
          throw new IllegalArgumentException("a node answers this itself");
      case ROUTE ->
          CallResult.of(
              began,
              Outcome.done("by its log"),
              upstream(task).database().holds(database.position()) ? "REJOIN" : "REWIND");
      case STANDBY ->
          CallResult.of(began, standby(instance, upstream(task), task.discardDiverged()), null);
    };
  }

  private CallResult callCommits(Devices.Task task, SimInstance instance) {
    SimDatabase database = instance.database();
    if (!database.isPrimary() || database.isRefusingLogins()) {
      return CallResult.error(task.action(), task.began(), "it does not answer as a primary");
    }
    if (task.action() == Action.READ_COMMITS) {
      return CallResult.of(task.began(), database.commits().read(world.confirmations(instance)));
    }
    Outcome outcome = database.commits().apply(required(task), world.now());
    world.acknowledge(instance);
    return CallResult.of(task.began(), outcome, null);
  }

  private static @Nullable Set<SiteName> required(Devices.Task task) {
    Set<String> sites = requireNonNull(task.group()).required();
    return sites == null
        ? null
        : sites.stream().map(SiteName::new).collect(Collectors.toCollection(TreeSet::new));
  }

  /** Empty for a call that goes as it would with data. */
  private Optional<CallResult> callWithoutData(Devices.Task task, SimInstance instance) {
    boolean sealed = instance.database().disk() == SimDatabase.Disk.SEALED;
    Tick began = task.began();
    CallResult refused = CallResult.error(task.action(), began, "it has no data");
    return Optional.ofNullable(
        switch (task.action()) {
          case CHECK ->
              CallResult.of(
                  began, sealed ? Reading.fenced(true, "sealed") : Reading.empty("it has no data"));
          case FENCE -> sealed ? null : refused;
          case UNFENCE, START_STANDBY, READINESS, CATCH_UP, POSITION, PROGRESS -> refused;
          case ROUTE -> CallResult.of(began, Outcome.done("it has no data"), "BUILD");
          case STANDBY ->
              sealed ? CallResult.of(began, build(instance, upstream(task)), null) : refused;
          default -> null;
        });
  }

  /** A copy takes several calls, and stalls while replication is broken. */
  private Outcome build(SimInstance standby, SimInstance owner) {
    SimDatabase database = standby.database();
    if (!owner.database().isPrimary() || !world.connects(standby, owner)) {
      return Outcome.failed("the primary does not answer");
    }
    long steps = database.isReplicationBroken() ? 0 : database.copyStep();
    if (steps < COPY_STEPS) {
      return Outcome.inProgress(new Progress("copying", steps << 30, COPY_STEPS << 30));
    }
    database.fillFrom(owner.database());
    return standby(standby, owner, false);
  }

  private static CallResult done(Devices.Task task, Runnable change) {
    change.run();
    return CallResult.of(task.began(), Outcome.done(""), null);
  }

  private static Outcome startStandby(SimInstance instance) {
    if (instance.database().isConfiguredAsPrimary()) {
      return Outcome.failed("it is not fenced");
    }
    instance.restartAs(false);
    return instance.database().isRunning() ? Outcome.done("") : Outcome.failed("it does not start");
  }

  private Outcome catchUp(SimInstance standby, SimInstance source, String position) {
    SimDatabase database = standby.database();
    if (!database.holds(position) && database.isRunning() && !database.isConfiguredAsPrimary()) {
      if (database.hasSplitFrom(source.database())) {
        return Outcome.diverged("its history has split from " + source.site() + "'s");
      }
      database.follow(source.site());
      if (world.isStreaming(standby)) {
        database.streamFrom(source.database());
      }
    }
    return database.holds(position) && database.isRunning()
        ? Outcome.done("")
        : Outcome.failed("it stayed behind");
  }

  private SimInstance upstream(Devices.Task task) {
    Upstream upstream = task.upstream();
    return world.at(task.plan(), upstream == null ? task.site() : new SiteName(upstream.site()));
  }

  private static Reading check(Target target, SimInstance instance) {
    SimDatabase database = instance.database();
    boolean probe = target.driver().equals("sim-" + Target.PROBE);
    if (PlanTemplate.hasWrongPort(target)) {
      return probe
          ? Reading.noAnswer("it does not answer")
          : Reading.misconfigured("it runs on another port");
    }
    if (probe) {
      return instance.acceptsWrites()
          ? (target.can(Ability.TELLS_ROLE)
              ? Reading.primary("it answers")
              : Reading.notFenced("it answers"))
          : Reading.noAnswer("it does not answer");
    }
    if (target.isShield()) {
      return instance.isShieldUp() ? Reading.fenced(false, "up") : Reading.notFenced("down");
    }
    return switch (target.layer()) {
      case POWER -> power(instance.host());
      case STORAGE ->
          instance.isDiskShut() ? Reading.fenced(true, "detached") : Reading.notFenced("attached");
      case NETWORK ->
          instance.isPortShut() ? Reading.fenced(true, "shut") : Reading.notFenced("open");
      case WORKLOAD ->
          !database.isConfiguredAsPrimary()
              ? standbyReading(target, database)
              : database.isRunning()
                  ? Reading.notFenced("a primary")
                  : instance.isWaitingForPermit()
                      ? Reading.stoppedPrimary("not running")
                      : Reading.unknown("not running");
    };
  }

  private static Reading standbyReading(Target target, SimDatabase database) {
    if (database.isRunning() || !target.can(Ability.STANDBY_START)) {
      return Reading.fenced(true, "a standby");
    }
    return database.isStoppedByFence()
        ? Reading.stoppedByFence("a stopped standby")
        : Reading.stoppedStandby("a stopped standby");
  }

  /** A clean stop first sends the rest of the log to the standbys that are connected. */
  private void stopAsStandby(SimInstance instance) {
    for (SimInstance other : world.instances(instance.plan())) {
      if (instance.database().isPrimary()
          && other.database().upstream().equals(instance.site())
          && world.isStreaming(other)) {
        other.database().streamFrom(instance.database());
      }
    }
    instance.stopAsStandby();
  }

  private static Reading power(SimHost host) {
    SimHost controlled = host.behindBmc();
    return (controlled.readsOff()
            ? Reading.fenced(controlled.staysOff(), "off")
            : Reading.notFenced("on"))
        .withMachine(host.machine(true));
  }

  private void change(Devices.Task task, SimInstance instance) {
    Target target = task.target();
    boolean fence = task.action() == Action.FENCE;
    if (target.isShield()) {
      instance.setShield(fence, requireNonNull(task.perimeter()));
    } else if (target.layer() == Layer.POWER) {
      instance.host().behindBmc().setPower(!fence, true);
    } else if (target.layer() == Layer.WORKLOAD) {
      if (fence) {
        instance.switchover().fenced();
        instance.fencedAt(task.generation().value());
      } else if (target.can(Ability.START_GATE)) {
        instance.installGate();
      }
      if (!fence && target.can(Ability.SYNCHRONOUS_COMMIT) && !instance.database().isPrimary()) {
        instance.database().commits().startWith(required(task));
      }
      if (fence && target.can(Ability.STANDBY_START)) {
        stopAsStandby(instance);
      } else {
        instance.restartAs(!fence);
      }
    } else if (target.layer() == Layer.STORAGE) {
      instance.setDiskShut(fence);
    } else {
      instance.setPortShut(fence);
    }
  }

  private Readiness readiness(SimInstance standby, SimInstance owner) {
    if (standby.database().cannotBePromoted()) {
      return Readiness.notReady("its disk is full")
          .withQualifier(Readiness.Qualifier.CANNOT_PROMOTE)
          .withFix("free space");
    }
    if (standby.database().hasGoneBackInTime()) {
      return Readiness.notReady("its data has gone back in time")
          .withQualifier(Readiness.Qualifier.LOST_WRITES);
    }
    if (owner.database().isRefusingLogins()
        && standby.database().isRunning()
        && !standby.database().isConfiguredAsPrimary()
        && standby.database().upstream().equals(owner.site())) {
      // It cannot tell whether its stream still carries anything.
      standby.setLagStale(false);
      return Readiness.notCompared(0, "streaming, but the primary cannot be asked");
    }
    standby.setLagStale(!owner.database().isRunning() || !world.connects(standby, owner));
    if (standby.isLagStale()) {
      // As a script would say it, with the last lag that it knew.
      return new Readiness(false, 0L, "the primary does not answer");
    }
    long lag =
        Math.max(0, owner.database().length() - standby.database().length())
                * SimDatabase.WRITE_BYTES
            + standby.switchover().readReplayLag();
    boolean streaming =
        world.isStreaming(standby) && standby.database().upstream().equals(owner.site());
    int quorum = world.quorum(standby.plan());
    return new Readiness(
        streaming,
        lag,
        streaming ? "streaming" : "not streaming",
        quorum == 0 ? null : new Readiness.CommitQuorum(quorum, true));
  }

  private Outcome standby(SimInstance standby, SimInstance owner, boolean discardDiverged) {
    if (owner.refuses(standby.site())) {
      return Outcome.failed("the primary's shield refuses it");
    }
    if (owner.equals(standby) || !owner.database().isPrimary() || !world.connects(standby, owner)) {
      return Outcome.failed("the primary does not answer");
    }
    standby.restartAs(false);
    if (!standby.database().isRunning()) {
      return Outcome.failed("it does not start");
    }
    if (!owner.database().holds(standby.database().position())) {
      if (!discardDiverged) {
        return Outcome.diverged("it has writes that " + owner.site() + " lacks");
      }
      standby.database().rewindTo(owner.database());
    }
    standby.database().follow(owner.site());
    return Outcome.done("");
  }
}
