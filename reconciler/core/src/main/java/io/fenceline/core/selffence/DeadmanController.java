package io.fenceline.core.selffence;

import static java.util.Comparator.comparing;
import static java.util.stream.Collectors.joining;

import io.fenceline.driver.Outcome;
import io.fenceline.model.plan.PlanName;
import io.fenceline.model.plan.SiteName;
import io.fenceline.model.plan.Target;
import io.fenceline.model.state.Action;
import java.time.Duration;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Decides when one dead-man switch is armed, renewed and stopped, from the {@link DeadmanDemand} of
 * each plan on it. It does no I/O and reads no clock; {@code DeadmanRunner} makes its calls.
 *
 * <p>Each plan that needs the switch can rely on it as if it were not shared. The switch is not
 * renewed once that plan's heartbeats have stopped counting, is not given a longer time-out than
 * that plan's, and is not stopped.
 */
public final class DeadmanController {
  /**
   * A plan that joins needs a confirmed call before it can record that it is armed. That call comes
   * this long after the last one, so that a hundred plans which join together share it.
   */
  private static final Duration JOIN_BATCH_DELAY = Duration.ofSeconds(1);

  /**
   * A heartbeat counts for one plan after another, so each briefly blocks the renewal for the rest.
   * Only a block that lasts this long is reported as a failure.
   */
  private static final Duration REPORT_BLOCKED_AFTER = Duration.ofSeconds(1);

  /** One site of one plan. */
  public record PlanSite(PlanName plan, SiteName site) {}

  /** A call to send at once, in the name of one of the plans. */
  public record NextCall(PlanSite planSite, DeadmanCall call) {}

  /** The call in flight, and the plans that were registered when it was sent. */
  private record CallInFlight(DeadmanCall call, Duration sentAt, Set<PlanSite> planSites) {}

  private final Map<PlanSite, DeadmanDemand> demands =
      new TreeMap<>(comparing(PlanSite::plan).thenComparing(PlanSite::site));
  private final DeadmanCallHistory history;

  /** The plans for which a call has ended since they registered. */
  private final Set<PlanSite> attemptedFor = new HashSet<>();

  /** The plans for which an arm or a renewal has succeeded, with no disarm since. */
  private final Set<PlanSite> confirmedFor = new HashSet<>();

  private @Nullable CallInFlight inFlight;
  private @Nullable Duration renewalBlockedSince;
  private boolean stopped;

  public DeadmanController(Duration now) {
    history = new DeadmanCallHistory(now);
  }

  /** A demand that the switch run must be in the journal first, so that a restart honours it. */
  public void register(PlanSite planSite, DeadmanDemand demand) {
    demands.put(planSite, demand);
    stopped &= !demand.mustRun();
  }

  public void unregister(PlanSite planSite) {
    demands.remove(planSite);
    attemptedFor.remove(planSite);
    confirmedFor.remove(planSite);
  }

  public boolean isIdle() {
    return demands.isEmpty() && inFlight == null;
  }

  /**
   * Whether a plan that no longer needs the switch can forget it: the switch has stopped, or other
   * plans keep it running.
   */
  public boolean hasReleased(PlanSite planSite, Duration now) {
    DeadmanDemand demand = demands.get(planSite);
    return demand != null
        && !demand.mustRun()
        && (isRequired()
            || (inFlight == null && (stopped || history.wouldHaveFired(demand.target(), now))));
  }

  /**
   * Begins the call that is due, if any. The caller must send it at once, and then call {@link
   * #callEnded}. While any plan blocks the renewal no call is made, and so the switch fires.
   */
  public Optional<NextCall> beginNextCall(Duration now) {
    boolean renewalBlocked =
        demands.values().stream().anyMatch(demand -> blocksRenewal(demand, now));
    renewalBlockedSince =
        !renewalBlocked ? null : renewalBlockedSince == null ? now : renewalBlockedSince;
    if (inFlight != null || renewalBlocked || stopped || demands.isEmpty()) {
      return Optional.empty();
    }
    boolean required = isRequired();
    Map.Entry<PlanSite, DeadmanDemand> strictest =
        demands.entrySet().stream()
            .filter(entry -> entry.getValue().mustRun() == required)
            .min(comparing(entry -> entry.getValue().target().expiresAfter()))
            .orElseThrow();
    Target target = strictest.getValue().target();
    Optional<DeadmanCall> call;
    if (required) {
      call = history.nextRenewal(target, hasNewcomer() ? JOIN_BATCH_DELAY : null, now);
    } else {
      boolean mayRenew = demands.values().stream().anyMatch(demand -> demand.mayRenew(now));
      call =
          history.wouldHaveFired(target, now)
              ? Optional.empty()
              : history.nextCallToStop(target, mayRenew, now);
    }
    call.ifPresent(
        made -> {
          history.began(made);
          inFlight = new CallInFlight(made, now, Set.copyOf(demands.keySet()));
        });
    return call.map(made -> new NextCall(strictest.getKey(), made));
  }

  public void callEnded(Outcome outcome) {
    CallInFlight ended = Optional.ofNullable(inFlight).orElseThrow();
    inFlight = null;
    history.ended(ended.call(), ended.sentAt(), outcome);
    boolean done = outcome.kind() == Outcome.Kind.DONE;
    List<PlanSite> stillRegistered =
        ended.planSites().stream().filter(demands::containsKey).toList();
    attemptedFor.addAll(stillRegistered);
    if (ended.call().action() == Action.DISARM) {
      confirmedFor.clear();
      stopped = done && !isRequired();
    } else if (done) {
      confirmedFor.addAll(stillRegistered);
    }
  }

  public DeadmanStatus status(PlanSite planSite, Duration now) {
    DeadmanDemand demand = demands.get(planSite);
    if (demand == null) {
      return DeadmanStatus.UNKNOWN;
    }
    Duration expiry =
        confirmedFor.contains(planSite) ? history.confirmedExpiry(now).orElse(null) : null;
    if (demand.mayRenew(now)
        && renewalBlockedSince != null
        && now.minus(renewalBlockedSince).compareTo(REPORT_BLOCKED_AFTER) >= 0) {
      return new DeadmanStatus(
          expiry,
          "it is shared with %s, for which no heartbeat is confirmed, and is not renewed until that plan is durably fenced here"
              .formatted(planNames(other -> blocksRenewal(other, now))));
    }
    return new DeadmanStatus(expiry, attemptedFor.contains(planSite) ? history.failure() : null);
  }

  /** The next moment at which an answer changes only because time has passed. */
  public Optional<Duration> nextWakeUp(Duration now) {
    return Stream.concat(
            history.wakeUps(hasNewcomer() ? JOIN_BATCH_DELAY : null),
            Stream.ofNullable(renewalBlockedSince).map(REPORT_BLOCKED_AFTER::plus))
        .filter(moment -> moment.compareTo(now) > 0)
        .min(Comparator.naturalOrder());
  }

  private static boolean blocksRenewal(DeadmanDemand demand, Duration now) {
    return demand.mustRun() && !demand.mayRenew(now);
  }

  private boolean isRequired() {
    return demands.values().stream().anyMatch(DeadmanDemand::mustRun);
  }

  private boolean hasNewcomer() {
    return attemptedFor.size() < demands.size();
  }

  private String planNames(Predicate<DeadmanDemand> which) {
    return demands.entrySet().stream()
        .filter(entry -> which.test(entry.getValue()))
        .map(entry -> entry.getKey().plan().value())
        .collect(joining(", "));
  }
}
