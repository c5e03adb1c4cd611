package io.fenceline.core.failover;

import static java.util.Objects.requireNonNull;

import io.fenceline.core.kernel.Draft;
import io.fenceline.core.kernel.Findings;
import io.fenceline.core.kernel.SiteEvidence;
import io.fenceline.core.kernel.StepResult;
import io.fenceline.driver.Ability;
import io.fenceline.model.command.Finding;
import io.fenceline.model.command.Next;
import io.fenceline.model.plan.Target;
import io.fenceline.model.state.Action;
import io.fenceline.model.state.Evidence;
import io.fenceline.model.state.Operation;
import io.fenceline.model.state.Tick;
import java.util.List;
import java.util.stream.Stream;

/**
 * A last check before a grant that does not depend on any fence: a probe that is told "primary" at
 * another site vetoes it. That catches a fence that is pointed at the wrong thing.
 */
final class PrimaryProbes {
  private PrimaryProbes() {}

  /** Has the probes read since a timer. True once each has answered, or has had a moment to. */
  static boolean read(Draft draft, Operation operation, Tick since) {
    boolean read = true;
    for (SiteEvidence site : probed(draft, operation)) {
      read &= draft.awaitProbe(site, List.of(requireNonNull(site.site().probe())), since);
    }
    return read;
  }

  /** Shut while a probe says "primary" after its site was fenced. It is asked until it stops. */
  static StepResult veto(Draft draft, Operation operation) {
    StepResult result = StepResult.DONE;
    for (SiteEvidence site : probed(draft, operation)) {
      Target probe = requireNonNull(site.site().probe());
      Evidence answer = site.probeSaysPrimarySince(operation.stageBegan()).orElse(null);
      if (answer == null) {
        continue;
      }
      boolean beforeFence = answer.began().isBefore(fencedSince(site));
      if (beforeFence || draft.timedOut(answer.recorded(), draft.plan().fencing().retry())) {
        draft.want(site, probe, Action.CHECK);
      }
      result =
          result.and(
              beforeFence
                  ? StepResult.WAITING
                  : StepResult.blockedBy(
                      new Finding(
                          Finding.Code.SEEN_ACTIVE,
                          site.name(),
                          "%s's probe answers as a primary, so %s is not promoted: %s"
                              .formatted(site.name(), operation.to(), answer.reading().detail()),
                          "stop that database; or, if the probe or the fence points at the wrong server, commit the right one, then: "
                              + Next.approve(draft.name())
                              + Findings.abortRemedy(draft, operation))));
    }
    return result;
  }

  private static Tick fencedSince(SiteEvidence site) {
    return Stream.ofNullable(site.verdict().level())
        .flatMap(level -> level.targets().stream())
        .map(target -> requireNonNull(site.of(target).evidence()).since())
        .reduce(Tick.ZERO, Tick::max);
  }

  /** Going back before a grant only restores what was there, so nothing holds that up. */
  private static List<SiteEvidence> probed(Draft draft, Operation operation) {
    return operation.to().equals(operation.from())
        ? List.of()
        : draft.othersThan(operation.to()).stream()
            .filter(
                site ->
                    !site.isDecommissioned()
                        && site.site().probe() != null
                        && site.site().probe().can(Ability.TELLS_ROLE))
            .toList();
  }
}
