package io.fenceline.core.evacuation;

import static java.util.stream.Collectors.joining;

import io.fenceline.model.command.Finding;
import io.fenceline.model.command.Finding.Code;
import io.fenceline.model.command.Remedy;
import io.fenceline.model.plan.PlanName;
import io.fenceline.model.plan.SiteName;
import java.util.Collection;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The wording of an evacuation's refusals and warnings, and of the reasons why it leaves a plan
 * behind.
 */
public final class EvacuationFindings {
  private static final int MAX_NAMES_SHOWN = 5;

  private EvacuationFindings() {}

  static Finding unreadablePlans(List<PlanName> unreadable) {
    return new Finding(
        Code.HALTED,
        null,
        "plans whose records cannot be read have no known owner, and are left out: "
            + abbreviate(unreadable),
        Remedy.status(unreadable.get(0)));
  }

  static Finding frozenPlans(List<PlanName> frozen) {
    return new Finding(
        Code.FROZEN,
        null,
        "frozen plans have no known owner, and are left out: " + abbreviate(frozen),
        Remedy.recoverAll());
  }

  static Finding tooManyPlans(SiteName from, int selected) {
    return new Finding(
        Code.BUSY,
        from,
        "%d plans are selected, and an evacuation takes at most %d"
            .formatted(selected, EvacuationManifest.MAX_PLANS),
        Remedy.manual("evacuate them in parts, with --selector"));
  }

  static Finding destinationInsideZone(PlanName plan, SiteName zone, SiteName to) {
    return new Finding(
        Code.WRONG_STATE,
        to,
        "in %s, %s leads to no site outside %s, which is being evacuated".formatted(plan, to, zone),
        Remedy.manual(
            "name another site or zone with --to, or leave the plan out with --selector"));
  }

  static Finding dependencyCycle(List<PlanName> stuck) {
    return new Finding(
        Code.DEPENDENCY,
        null,
        "the applied plans have a cycle in depends_on, among: " + abbreviate(stuck),
        Remedy.status().withAdvice("get their held changes applied; see: "));
  }

  static Finding unmetDependency(
      PlanName plan, PlanName earlier, boolean selected, SiteName to, SiteName destination) {
    return new Finding(
        Code.DEPENDENCY,
        null,
        "%s depends on %s, which %s"
            .formatted(
                plan,
                earlier,
                selected
                    ? "is not active at " + to
                    : "is neither in this evacuation nor active at " + to),
        Remedy.manual(
            (selected ? "fail over " + earlier : "select " + earlier + " too")
                + ", then run the evacuation again"),
        Remedy.failover(plan, destination).withAdvice("to fail over without it: "));
  }

  static Finding lagOverLimit(PlanName plan, SiteName to, @Nullable Long lag, long limit) {
    return new Finding(
        lag == null ? Code.NOT_READY : Code.LAGGING,
        to,
        lag == null
            ? "%s's lag is unknown, so it is not within the limit of %d bytes".formatted(to, limit)
            : "%s is %d bytes behind, over the limit of %d".formatted(to, lag, limit),
        Remedy.acceptDataLoss(plan, to)
            .withAdvice("to fail over anyway, and lose the writes that it lacks: "));
  }

  /** The first few names. */
  public static String abbreviate(Collection<PlanName> plans) {
    return plans.stream().limit(MAX_NAMES_SHOWN).map(PlanName::value).collect(joining(", "))
        + (plans.size() > MAX_NAMES_SHOWN
            ? " and " + (plans.size() - MAX_NAMES_SHOWN) + " more"
            : "");
  }
}
