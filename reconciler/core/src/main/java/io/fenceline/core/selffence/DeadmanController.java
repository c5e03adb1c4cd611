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
 * A node's decisions about one dead-man switch, for all the plans on it. It does no I/O and reads
 * no clock.
 *
 * <p>To each plan that holds it, the switch behaves as if it were that plan's alone: it is never
 * renewed after that plan's report has lapsed, never with a longer time-out, and never stopped.
 */
public final class DeadmanController {
  /** A plan that joins waits this long for a renewal, so that a hundred of them can share it. */
  private static final Duration JOIN_BATCH_DELAY = Duration.ofSeconds(1);

  /** One report counts for each plan in turn, so a shorter wait for the others is no trouble. */
  private static final Duration REPORT_BLOCKED_AFTER = Duration.ofSeconds(1);

  /** One site of one plan. */
  public record PlanSite(PlanName plan, SiteName site) {}

  /** A call to send at once, in the name of one of the plans. */
  public record NextCall(PlanSite planSite, DeadmanCall call) {}

  /** The call in flight, and those for whom it is made. */
  private record CallInFlight(DeadmanCall call, Duration sentAt, Set<PlanSite> planSites) {}

  private final Map<PlanSite, DeadmanDemand> demands =
      new TreeMap<>(comparing(PlanSite::plan).thenComparing(PlanSite::site));
  private final DeadmanCallHistory history;

  /** Those for whom a call has been made, and those of them for whom one has been confirmed. */
  private final Set<PlanSite> attemptedFor = new HashSet<>();

  private final Set<PlanSite> confirmedFor = new HashSet<>();
  private @Nullable CallInFlight inFlight;
  private @Nullable Duration renewalBlockedSince;
  private boolean stopped;

  public DeadmanController(Duration now) {
    history = new DeadmanCallHistory(now);
  }

  /** A claim that holds must be in the journal first: a later process has to honour it. */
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
   * Whether a plan that no longer holds the switch is rid of it: it is stopped, or runs for others.
   */
  public boolean hasReleased(PlanSite planSite, Duration now) {
    DeadmanDemand demand = demands.get(planSite);
    return demand != null
        && !demand.mustRun()
        && (isRequired()
            || (inFlight == null && (stopped || history.wouldHaveFired(demand.target(), now))));
  }

  /** The call to make now, if none is in flight. */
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

  /** The call in flight has ended. */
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
          "it is shared with %s, for which no report counts, and is not renewed until that is durably fenced here"
              .formatted(planNames(other -> blocksRenewal(other, now))));
    }
    return new DeadmanStatus(expiry, attemptedFor.contains(planSite) ? history.failure() : null);
  }

  /** When something is due if nothing else happens. */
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
