package io.fenceline.sim.world;

import io.fenceline.driver.Outcome;
import io.fenceline.driver.RouteReading;
import io.fenceline.engine.port.Devices;
import io.fenceline.model.call.CallResult;
import io.fenceline.model.plan.SiteName;
import io.fenceline.model.plan.TargetName;
import io.fenceline.model.state.Action;
import io.fenceline.sim.time.Timeline;
import java.time.Duration;
import java.util.Collections;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/**
 * A plan's two routes: a pooler on a machine of its own, which can hold its clients, and an address
 * that lives on a site's host. Neither knows of generations.
 */
public final class SimRoutes {
  public static final TargetName POOLER = new TargetName("pool");
  public static final TargetName ADDRESS = new TargetName("vip");

  private final Timeline timeline;
  private final Set<SiteName> withAddress = new TreeSet<>();
  private @Nullable SiteName pointsAt;
  private @Nullable Duration heldSince;
  private boolean down;
  private boolean transactionOpen;

  SimRoutes(Timeline timeline) {
    this.timeline = timeline;
  }

  public @Nullable SiteName poolerPointsAt() {
    return pointsAt;
  }

  /** Null unless the pooler is keeping its clients waiting. */
  public @Nullable Duration heldSince() {
    return heldSince;
  }

  public Set<SiteName> withAddress() {
    return Collections.unmodifiableSet(withAddress);
  }

  /** A pooler that stops forgets its hold, and keeps its destination. */
  public void setPoolerDown(boolean value) {
    down = value;
    heldSince = value ? null : heldSince;
  }

  /** While a transaction is open, a hold takes effect and then fails at its deadline. */
  public void setTransactionOpen(boolean value) {
    transactionOpen = value;
  }

  /** Someone puts an old configuration back. */
  public void resetPooler(SiteName site) {
    pointsAt = site;
  }

  public void dropAddress(SiteName site) {
    withAddress.remove(site);
  }

  boolean waitsUntilDeadline(Devices.Task task) {
    return task.action() == Action.HOLD_ROUTE && transactionOpen && !down;
  }

  CallResult call(Devices.Task task) {
    boolean address = task.target().name().equals(ADDRESS);
    if (down && !address) {
      return CallResult.noAnswer(task.action(), task.began(), "connection refused");
    }
    SiteName site = new SiteName(Objects.requireNonNull(task.destination()).site());
    CallResult done = CallResult.of(task.began(), Outcome.done(""), null);
    switch (task.action()) {
      case READ_ROUTE -> {
        boolean there = address ? withAddress.contains(site) : site.equals(pointsAt);
        return done.withRouteReading(
            new RouteReading(
                there ? RouteReading.Pointing.THERE : RouteReading.Pointing.ELSEWHERE,
                !address && heldSince != null,
                address ? "on " + withAddress : "at " + pointsAt));
      }
      case POINT_ROUTE -> {
        if (address) {
          withAddress.add(site);
        } else {
          pointsAt = site;
        }
      }
      case WITHDRAW_ROUTE -> withAddress.remove(site);
      case HOLD_ROUTE -> heldSince = Objects.requireNonNullElse(heldSince, timeline.now());
      case RELEASE_ROUTE -> heldSince = null;
      default -> throw new IllegalArgumentException("no call of a route: " + task.action());
    }
    return waitsUntilDeadline(task)
        ? CallResult.error(task.action(), task.began(), "a transaction is still open")
        : done;
  }
}
