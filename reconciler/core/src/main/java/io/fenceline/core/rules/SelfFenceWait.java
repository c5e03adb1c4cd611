package io.fenceline.core.rules;

import io.fenceline.core.draft.Draft;
import io.fenceline.core.evidence.SiteEvidence;
import io.fenceline.core.judge.Backing;
import io.fenceline.core.judge.Course;
import io.fenceline.core.state.Action;
import io.fenceline.core.state.Operation;
import io.fenceline.driver.FenceState;
import java.util.Optional;
import java.util.stream.Stream;

/** Lets a failover pass an old owner once its dead-man switch must have fired. */
final class SelfFenceWait {
  private SelfFenceWait() {}

  /** Empty if nothing backs the failover at this site, or its workload is seen running. */
  static Optional<Gate> gate(Draft draft, Operation operation, SiteEvidence site) {
    return Backing.of(draft, Course.of(operation))
        .filter(
            backing ->
                backing.site().equals(site.name())
                    && !site.seenServingSince(operation.stageBegan(), operation.from()))
        .map(
            backing ->
                draft.hasReached(backing.waited(draft, operation), backing.length())
                    ? Gate.OPEN
                    : Gate.TRYING);
  }

  /**
   * Whether the workload has outlived the wait. Its falling silent later must not count for
   * anything.
   */
  static boolean hasFailed(Draft draft, Operation operation) {
    return Backing.of(draft, Course.of(operation))
        .filter(
            backing -> {
              SiteEvidence site = draft.at(backing.site());
              return Stream.concat(site.site().workloads().stream(), site.tellingProbe().stream())
                      .anyMatch(
                          witness ->
                              site.readsSince(
                                      witness, FenceState.NOT_FENCED, operation.stageBegan())
                                  && site.canReach(witness, Action.CHECK))
                  && draft.hasReached(backing.waited(draft, operation), backing.length());
            })
        .isPresent();
  }
}
