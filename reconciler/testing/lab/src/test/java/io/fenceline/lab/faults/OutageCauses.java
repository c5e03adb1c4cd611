package io.fenceline.lab.faults;

import static io.fenceline.lab.faults.History.first;
import static io.fenceline.lab.faults.History.last;

import io.fenceline.lab.faults.Event.Fault;
import io.fenceline.lab.faults.Event.Intervention;
import io.fenceline.lab.faults.Event.Span;
import io.fenceline.lab.faults.FaultKind.Part;
import io.fenceline.lab.faults.OwnershipPeriods.OwnershipPeriod;
import java.time.Duration;
import java.util.List;

/** Finds the cause of each automatic failover, power-off and self-fence of an owner. */
record OutageCauses(History history, OwnershipPeriods reigns) {
  /** What was decided before an owner recovered may land this much later. */
  private static final long IN_FLIGHT = Duration.ofSeconds(10).toNanos();

  private static final List<String> STOPPING_COMMANDS =
      List.of("failover", "attest", "abort", "recover", "fence");

  enum Cause {
    NONE,
    FAULT,
    COMMAND,
    /** It follows from an earlier outage of this owner, which is judged on its own. */
    EARLIER_OUTAGE
  }

  record Outage(Intervention intervention, Cause cause) {}

  List<Outage> all() {
    return history
        .all(Intervention.class)
        .flatMap(
            intervention ->
                reigns.all().stream()
                    .filter(period -> period.firstAcknowledged() <= intervention.at())
                    .reduce((earlier, later) -> later)
                    .filter(owner -> owner.site().equals(intervention.site()))
                    .map(owner -> new Outage(intervention, cause(intervention, owner)))
                    .stream())
        .toList();
  }

  private Cause cause(Intervention intervention, OwnershipPeriod owner) {
    long at = intervention.at();
    if (history
        .all(Fault.class)
        .filter(fault -> fault.span().start() <= at && couldCause(fault, intervention))
        .anyMatch(fault -> at - IN_FLIGHT <= recovered(owner, fault.span().end()))) {
      return Cause.FAULT;
    }
    Span sinceHealthy =
        new Span(Math.max(owner.firstAcknowledged(), last(history.audits(), at)), at - 1);
    if (history.commandsIn(sinceHealthy).anyMatch(words -> mayStop(words, owner.site()))) {
      return Cause.COMMAND;
    }
    return history
            .all(Intervention.class)
            .anyMatch(it -> it.site().equals(owner.site()) && sinceHealthy.contains(it.at()))
        ? Cause.EARLIER_OUTAGE
        : Cause.NONE;
  }

  /**
   * A self-fence needs the owner's node to lose the store. Anything else needs its database to be
   * down or out of reach, so a silent node alone is no cause.
   */
  private static boolean couldCause(Fault fault, Intervention intervention) {
    Part part = fault.kind().part;
    boolean atOwner = fault.machine().equals(intervention.site());
    if (intervention.kind() == Intervention.Kind.SELF_FENCE) {
      return List.of(Part.POWER, Part.NETWORK, Part.ETCD).contains(part)
          || (atOwner && part == Part.NODE);
    }
    return fault.kind() == FaultKind.SEVER
        || (atOwner && List.of(Part.POWER, Part.NETWORK, Part.POSTGRES).contains(part));
  }

  /** A fault lasts until the owner takes writes and its node reaches the store again. */
  private long recovered(OwnershipPeriod owner, long healed) {
    return Math.max(
        first(owner.writes().stream().mapToLong(write -> write.span().start()), healed),
        first(history.heardFrom(owner.site()), healed));
  }

  /** A planned failover never cuts the power. */
  private static boolean mayStop(List<String> words, String site) {
    return STOPPING_COMMANDS.contains(words.get(0))
        && !words.contains("--planned")
        && (!words.contains("--site") || words.contains(site));
  }
}
