package io.fenceline.core.failover;

import io.fenceline.core.kernel.Draft;
import io.fenceline.core.kernel.SiteEvidence;
import io.fenceline.core.kernel.StepResult;
import io.fenceline.driver.FenceState;
import io.fenceline.model.state.Action;
import io.fenceline.model.state.Operation;
import java.util.Optional;
import java.util.stream.Stream;

/** Lets a failover pass an old owner once its dead-man switch must have fired. */
final class SelfFenceWait {
  private SelfFenceWait() {}

  /** Empty if nothing backs the failover at this site, or its workload is seen running. */
  static Optional<StepResult> gate(Draft draft, Operation operation, SiteEvidence site) {
    return SelfFenceTimeout.of(draft, OwnerChange.of(operation))
        .filter(
            timeout ->
                timeout.site().equals(site.name())
                    && !site.seenServingSince(operation.stageBegan(), operation.from()))
        .map(
            timeout ->
                draft.hasReached(timeout.elapsed(draft, operation), timeout.length())
                    ? StepResult.DONE
                    : StepResult.WAITING);
  }

  /**
   * Whether the workload has outlived the wait. Its falling silent later must not count for
   * anything.
   */
  static boolean workloadOutlivedTimeout(Draft draft, Operation operation) {
    return SelfFenceTimeout.of(draft, OwnerChange.of(operation))
        .filter(
            timeout -> {
              SiteEvidence site = draft.at(timeout.site());
              return Stream.concat(
                          site.site().workloads().stream(), site.probeUnlessStandby().stream())
                      .anyMatch(
                          witness ->
                              site.readsSince(
                                      witness, FenceState.NOT_FENCED, operation.stageBegan())
                                  && site.canReach(witness, Action.CHECK))
                  && draft.hasReached(timeout.elapsed(draft, operation), timeout.length());
            })
        .isPresent();
  }
}
