package io.fenceline.core.failover;

import io.fenceline.core.kernel.Draft;
import io.fenceline.core.kernel.SiteEvidence;
import io.fenceline.core.kernel.StandbyReadiness;
import io.fenceline.driver.Ability;
import io.fenceline.model.state.Action;
import io.fenceline.model.state.Tick;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;

/** The sites that an automatic failover may go to, ranked by how much of the history they hold. */
final class FailoverCandidates {
  private FailoverCandidates() {}

  /** Asks the standbys what they hold. True once they can be judged and ranked. */
  static boolean compare(Draft draft, Tick since) {
    boolean complete = draft.await(OtherStandbys.missingReads(draft, since));
    for (SiteEvidence site : all(draft)) {
      complete &= draft.await(LossLimit.missingReads(draft, site, since));
    }
    return complete;
  }

  static List<SiteEvidence> bestFirst(Draft draft, Tick since) {
    return all(draft).stream()
        .sorted(
            Comparator.comparing(
                    (SiteEvidence site) -> progress(site, since), Comparator.reverseOrder())
                .thenComparing(site -> StandbyReadiness.lagBytes(site).orElse(Long.MAX_VALUE)))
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
