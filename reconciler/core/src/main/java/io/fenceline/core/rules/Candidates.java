package io.fenceline.core.rules;

import io.fenceline.core.draft.Draft;
import io.fenceline.core.evidence.SiteEvidence;
import io.fenceline.core.evidence.Standing;
import io.fenceline.core.plan.Target;
import io.fenceline.core.state.Action;
import io.fenceline.core.state.Tick;
import io.fenceline.driver.Ability;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;

/** The sites that an automatic failover may go to, ranked by how much of the history they hold. */
final class Candidates {
  /** A standby that takes longer to say is ranked last, so that it cannot prolong the outage. */
  private static final Duration PATIENCE = Duration.ofSeconds(2);

  private Candidates() {}

  /**
   * Asks each candidate for its progress, where there is a choice. True once they can be ranked.
   */
  static boolean compare(Draft draft, Tick since) {
    List<SiteEvidence> candidates = all(draft);
    boolean complete = true;
    for (SiteEvidence site : candidates.size() < 2 ? List.<SiteEvidence>of() : candidates) {
      for (Target workload : site.site().workloads(Ability.REPLICATION)) {
        if (site.canReach(workload, Action.PROGRESS)
            && site.of(workload).attemptSince(Action.PROGRESS, since).isEmpty()) {
          draft.want(site, workload, Action.PROGRESS);
          complete = false;
        }
      }
    }
    return complete || draft.hasRun(since, PATIENCE);
  }

  static List<SiteEvidence> bestFirst(Draft draft, Tick since) {
    return all(draft).stream()
        .sorted(
            Comparator.comparing(
                    (SiteEvidence site) -> progress(site, since), Comparator.reverseOrder())
                .thenComparing(site -> Standing.lagBytes(site).orElse(Long.MAX_VALUE)))
        .toList();
  }

  private static List<SiteEvidence> all(Draft draft) {
    return draft.nonOwners().stream()
        .filter(
            site ->
                !site.owesFence()
                    && site.state().preparing() == null
                    && site.exposure().driftSince() == null)
        .toList();
  }

  private static long progress(SiteEvidence site, Tick since) {
    return site.site().workloads(Ability.REPLICATION).stream()
        .flatMap(workload -> site.of(workload).attemptSince(Action.PROGRESS, since).stream())
        .flatMap(attempt -> Stream.ofNullable(attempt.value()))
        .mapToLong(Long::parseLong)
        .sum();
  }
}
