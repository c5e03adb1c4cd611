package io.fenceline.core.site;

import static java.util.Comparator.comparing;
import static java.util.stream.Collectors.joining;

import io.fenceline.core.plan.PlanName;
import io.fenceline.core.plan.SiteName;
import io.fenceline.core.plan.Target;
import io.fenceline.core.state.Action;
import io.fenceline.driver.Outcome;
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
public final class SwitchKeeper {
  /** A plan that joins waits this long for a renewal, so that a hundred of them can share it. */
  private static final Duration GATHERING = Duration.ofSeconds(1);

  /** One report counts for each plan in turn, so a shorter wait for the others is no trouble. */
  private static final Duration PATIENCE = Duration.ofSeconds(1);

  /** One site of one plan. */
  public record Holder(PlanName plan, SiteName site) {}

  /** A call to send at once, in the name of one of the plans. */
  public record Order(Holder holder, SwitchCall call) {}

  /** The call in flight, and those for whom it is made. */
  private record Flight(SwitchCall call, Duration sentAt, Set<Holder> holders) {}

  private final Map<Holder, SwitchClaim> claims =
      new TreeMap<>(comparing(Holder::plan).thenComparing(Holder::site));
  private final SwitchLog log;

  /** Those for whom a call has been made, and those of them for whom one has been confirmed. */
  private final Set<Holder> served = new HashSet<>();

  private final Set<Holder> covered = new HashSet<>();
  private @Nullable Flight flight;
  private @Nullable Duration heldBackSince;
  private boolean stopped;

  public SwitchKeeper(Duration now) {
    log = new SwitchLog(now);
  }

  /** A claim that holds must be in the journal first: a later process has to honour it. */
  public void claim(Holder holder, SwitchClaim claim) {
    claims.put(holder, claim);
    stopped &= !claim.holds();
  }

  public void withdraw(Holder holder) {
    claims.remove(holder);
    served.remove(holder);
    covered.remove(holder);
  }

  public boolean isIdle() {
    return claims.isEmpty() && flight == null;
  }

  /**
   * Whether a plan that no longer holds the switch is rid of it: it is stopped, or runs for others.
   */
  public boolean hasReleased(Holder holder, Duration now) {
    SwitchClaim claim = claims.get(holder);
    return claim != null
        && !claim.holds()
        && (isHeld() || (flight == null && (stopped || log.isOutlived(claim.target(), now))));
  }

  /** The call to make now, if none is in flight. */
  public Optional<Order> begin(Duration now) {
    boolean heldBack = claims.values().stream().anyMatch(claim -> holdsBack(claim, now));
    heldBackSince = !heldBack ? null : heldBackSince == null ? now : heldBackSince;
    if (flight != null || heldBack || stopped || claims.isEmpty()) {
      return Optional.empty();
    }
    boolean held = isHeld();
    Map.Entry<Holder, SwitchClaim> strictest =
        claims.entrySet().stream()
            .filter(entry -> entry.getValue().holds() == held)
            .min(comparing(entry -> entry.getValue().target().expiresAfter()))
            .orElseThrow();
    Target target = strictest.getValue().target();
    Optional<SwitchCall> call;
    if (held) {
      call = log.keepRunning(target, hasNewcomer() ? GATHERING : null, now);
    } else {
      boolean mayRenew = claims.values().stream().anyMatch(claim -> claim.mayRenew(now));
      call = log.isOutlived(target, now) ? Optional.empty() : log.stop(target, mayRenew, now);
    }
    call.ifPresent(
        made -> {
          log.began(made);
          flight = new Flight(made, now, Set.copyOf(claims.keySet()));
        });
    return call.map(made -> new Order(strictest.getKey(), made));
  }

  /** The call in flight has ended. */
  public void ended(Outcome outcome) {
    Flight landed = Optional.ofNullable(flight).orElseThrow();
    flight = null;
    log.ended(landed.call(), landed.sentAt(), outcome);
    boolean done = outcome.kind() == Outcome.Kind.DONE;
    List<Holder> still = landed.holders().stream().filter(claims::containsKey).toList();
    served.addAll(still);
    if (landed.call().action() == Action.DISARM) {
      covered.clear();
      stopped = done && !isHeld();
    } else if (done) {
      covered.addAll(still);
    }
  }

  public SwitchStatus status(Holder holder, Duration now) {
    SwitchClaim claim = claims.get(holder);
    if (claim == null) {
      return SwitchStatus.UNKNOWN;
    }
    Duration expiry = covered.contains(holder) ? log.confirmedExpiry(now).orElse(null) : null;
    if (claim.mayRenew(now)
        && heldBackSince != null
        && now.minus(heldBackSince).compareTo(PATIENCE) >= 0) {
      return new SwitchStatus(
          expiry,
          "it is shared with %s, for which no report counts, and is not renewed until that is durably fenced here"
              .formatted(names(other -> holdsBack(other, now))));
    }
    return new SwitchStatus(expiry, served.contains(holder) ? log.failure() : null);
  }

  /** When something is due if nothing else happens. */
  public Optional<Duration> nextDue(Duration now) {
    return Stream.concat(
            log.moments(hasNewcomer() ? GATHERING : null),
            Stream.ofNullable(heldBackSince).map(PATIENCE::plus))
        .filter(moment -> moment.compareTo(now) > 0)
        .min(Comparator.naturalOrder());
  }

  private static boolean holdsBack(SwitchClaim claim, Duration now) {
    return claim.holds() && !claim.mayRenew(now);
  }

  private boolean isHeld() {
    return claims.values().stream().anyMatch(SwitchClaim::holds);
  }

  private boolean hasNewcomer() {
    return served.size() < claims.size();
  }

  private String names(Predicate<SwitchClaim> which) {
    return claims.entrySet().stream()
        .filter(entry -> which.test(entry.getValue()))
        .map(entry -> entry.getKey().plan().value())
        .collect(joining(", "));
  }
}
