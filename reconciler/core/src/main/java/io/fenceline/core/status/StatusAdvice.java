package io.fenceline.core.status;

import io.fenceline.core.failover.FailoverAdvice;
import io.fenceline.kernel.PlanContext;
import io.fenceline.model.command.Finding;
import io.fenceline.model.command.Finding.Code;
import io.fenceline.model.command.Remedy;
import io.fenceline.model.command.Remedy.Action;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.Optional;

/**
 * Makes the remedies in one plan's status agree with each other and with what is under way. Each
 * finding is worded without knowing the others, so {@link PlanStatuses} passes both of its lists
 * through here. No finding is added or dropped.
 */
final class StatusAdvice {
  private StatusAdvice() {}

  static List<Finding> attention(PlanContext context, List<Finding> attention) {
    return attention.stream().map(finding -> waitingForStandby(context, finding)).toList();
  }

  /** A site that is down comes first, because its remedy is the one that restores service. */
  static List<Finding> gaps(PlanContext context, List<Finding> gaps, List<Finding> attention) {
    return gaps.stream()
        .map(gap -> context.ownerIsServing() ? FailoverAdvice.withoutLossyFailover(gap) : gap)
        .map(gap -> followingCause(context, gap, gaps, attention))
        .map(gap -> waitingForStandby(context, gap))
        .sorted(Comparator.comparing(gap -> gap.code() != Code.SITE_DOWN))
        .toList();
  }

  /**
   * A plain standby fails at a diverged site, and a device cannot be fixed while its site is down.
   */
  private static Finding followingCause(
      PlanContext context, Finding gap, List<Finding> gaps, List<Finding> attention) {
    if (gap.code() == Code.NOT_READY) {
      Optional<Finding> diverged = atSameSite(gap, Code.DIVERGED, attention);
      return diverged.map(cause -> gap.withRemedies(cause.remedies())).orElse(gap);
    }
    if (gap.code() == Code.DEVICE_SILENT && atSameSite(gap, Code.SITE_DOWN, gaps).isPresent()) {
      Remedy check = Remedy.check(context.name(), Objects.requireNonNull(gap.site()));
      return gap.withRemedies(
          List.of(check.withAdvice("once " + gap.site() + " is reachable again: ")));
    }
    return gap;
  }

  private static Optional<Finding> atSameSite(Finding gap, Code code, List<Finding> findings) {
    return findings.stream()
        .filter(other -> other.code() == code && Objects.equals(other.site(), gap.site()))
        .findFirst();
  }

  /**
   * A fence would power off a host that is booting as a standby, and a second standby is refused.
   */
  private static Finding waitingForStandby(PlanContext context, Finding finding) {
    boolean returning =
        context.allSites().stream()
            .anyMatch(
                site -> site.name().equals(finding.site()) && site.state().isReturningToStandby());
    if (!returning || (finding.code() != Code.OWES_FENCE && !finding.offers(Action.STANDBY))) {
      return finding;
    }
    String advice = finding.site() + " is returning to standby; wait for that to finish, and see: ";
    return finding.withRemedies(List.of(Remedy.history(context.name()).withAdvice(advice)));
  }
}
