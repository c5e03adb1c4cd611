package io.fenceline.sim.world;

import io.fenceline.core.calls.CallResult;
import io.fenceline.core.plan.Target;
import io.fenceline.core.state.Action;
import io.fenceline.driver.Outcome;
import io.fenceline.driver.Place;
import io.fenceline.driver.Reading;
import io.fenceline.engine.port.Devices;
import io.fenceline.sim.time.SimProcess;
import io.fenceline.sim.time.Timeline;
import java.time.Duration;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * One process's way to the devices: calls take time, and devices can be out of reach or misbehave.
 */
public final class SimDevices implements Devices {
  private static final Duration CONNECT_TIMEOUT = Duration.ofSeconds(2);
  private static final Duration LEAST_TIME = Duration.ofMillis(5);
  private static final Duration LATE_BY = Duration.ofSeconds(40);

  /** Hears of calls as the devices do. */
  public interface Witness {
    /** A call is made, whether or not it will arrive. */
    void made(Task task);

    /** A change is about to take effect; {@code late} if that is after its deadline. */
    void changing(Task task, boolean late);
  }

  private final World world;
  private final Drivers drivers;
  private final Timeline timeline;
  private final SimProcess process;
  private final @Nullable Host home;
  private final Supplier<Duration> mostTime;
  private final Witness witness;
  private final Set<String> answeredLast = new HashSet<>();

  /** A process with no home runs beside the witness. */
  public SimDevices(
      World world,
      Timeline timeline,
      SimProcess process,
      @Nullable Host home,
      Supplier<Duration> mostTime,
      Witness witness) {
    this.world = world;
    this.drivers = new Drivers(world);
    this.timeline = timeline;
    this.process = process;
    this.home = home;
    this.mostTime = mostTime;
    this.witness = witness;
  }

  @Override
  public CompletableFuture<CallResult> perform(Task task) {
    witness.made(task);
    CompletableFuture<CallResult> result = new CompletableFuture<>();
    Consumer<CallResult> answer = found -> process.execute(() -> result.complete(found));
    Host host = world.host(task.site());
    if (host.health(task.target().name()) == Host.Health.HUNG) {
      return result;
    }
    Duration takes = timeline.between(LEAST_TIME, mostTime.get()).plus(extraTime(task, host));
    if (task.action().changes() && host.health(task.target().name()) == Host.Health.LATE) {
      host.setHealth(task.target().name(), Host.Health.WORKING);
      timeline.after(task.timeout().plus(LATE_BY), () -> arrive(task, host, true, answer));
    } else if (task.target().isDeadman() && host.health(task.target().name()) == Host.Health.SLOW) {
      // The worst that a renewal can do: land after it was given up on, just before the switch
      // fires.
      timeline.after(task.timeout(), () -> answer.accept(silence(task)));
      if (task.action() == Action.RENEW) {
        timeline.after(
            task.target().expiresAfter().multipliedBy(7).dividedBy(10), () -> drivers.call(task));
      }
    } else if (takes.compareTo(task.timeout()) >= 0) {
      timeline.after(task.timeout(), () -> answer.accept(silence(task)));
    } else {
      timeline.after(takes, () -> arrive(task, host, false, answer));
    }
    return result;
  }

  private void arrive(Task task, Host host, boolean late, Consumer<CallResult> answer) {
    Target target = task.target();
    Host.Health health = host.health(target.name());
    // A request that has left for a BMC arrives even if its sender has died; a local command does
    // not.
    boolean reachable =
        target.runOn() == Place.SITE
            ? host.isUp() && process.isAlive()
            : host.hasMains() && world.connects(home, host);
    if (!reachable || health == Host.Health.DARK || (health == Host.Health.FLAKY && skips(task))) {
      timeline.after(
          Collections.min(List.of(CONNECT_TIMEOUT, task.timeout().dividedBy(2))),
          () -> answer.accept(silence(task)));
    } else if (health == Host.Health.REFUSING
        || (health == Host.Health.UNSTOPPABLE && task.action() == Action.DISARM)) {
      answer.accept(CallResult.error(task.action(), task.began(), "refused"));
    } else if (health == Host.Health.LYING && task.action() == Action.CHECK) {
      answer.accept(CallResult.of(task.began(), Reading.fenced(true, "so it says")));
    } else if ((health == Host.Health.DEAF || health == Host.Health.LYING)
        && task.action().changes()) {
      answer.accept(CallResult.of(task.began(), Outcome.done(""), null));
    } else {
      if (task.action().changes()) {
        witness.changing(task, late);
      }
      answer.accept(drivers.call(task));
    }
  }

  private static Duration extraTime(Task task, Host host) {
    if (task.action() == Action.CATCH_UP) {
      return Duration.ofMillis(400);
    }
    return task.action().changes() && host.health(task.target().name()) == Host.Health.SLOW
        ? Duration.ofSeconds(4)
        : Duration.ZERO;
  }

  private boolean skips(Task task) {
    String device = task.target().device();
    return !answeredLast.add(device) && answeredLast.remove(device);
  }

  private static CallResult silence(Task task) {
    return CallResult.silence(task.action(), task.began(), "no answer");
  }
}
