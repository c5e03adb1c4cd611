package io.fenceline.core.failover;

import io.fenceline.core.shield.ShieldRule;
import io.fenceline.driver.FenceState;
import io.fenceline.kernel.Draft;
import io.fenceline.kernel.PlanContext;
import io.fenceline.kernel.SiteEvidence;
import io.fenceline.model.plan.Shield;
import io.fenceline.model.plan.Target;
import io.fenceline.model.state.Operation;
import io.fenceline.model.state.ShieldGuard;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;

/**
 * Which of the destination's shields an operation raises. A shield cuts off the other sites'
 * applications, so a switchover raises one only if some site lacks durable proof.
 */
final class NeededShields {
  private NeededShields() {}

  static List<Target> of(PlanContext context, Operation operation) {
    return context.plan().site(operation.to()).shields().stream()
        .filter(
            shield ->
                switch (Objects.requireNonNull(shield.shield()).mode()) {
                  case ALWAYS -> true;
                  case UNPROVEN ->
                      expectsTrouble(operation)
                          || withoutDurableProof(context, operation).findAny().isPresent();
                  case DEBT ->
                      withoutDurableProof(context, operation)
                          .anyMatch(
                              site -> site.mayBeActive() || ShieldRule.mayHaveItsOwnWriter(site));
                })
        .toList();
  }

  /**
   * Records at the grant, and again as the new owner is promoted, that a shield which has been
   * needed stays up until two rechecks have found every other site fenced.
   */
  static void keepUp(Draft draft, Operation operation) {
    SiteEvidence destination = draft.at(operation.to());
    List<Target> needed = of(draft, operation);
    boolean unproven =
        destination.site().shields().stream()
            .filter(shield -> shield.hasShieldMode(Shield.Mode.UNPROVEN))
            .anyMatch(
                shield ->
                    needed.contains(shield)
                        || destination.of(shield).reads(FenceState.FENCED)
                        || destination.isBeingFenced(shield));
    ShieldGuard guard =
        (unproven || expectsTrouble(operation) ? ShieldGuard.NEEDED : ShieldGuard.NOT_NEEDED)
            .withNeededForDebt(
                needed.stream().anyMatch(shield -> shield.hasShieldMode(Shield.Mode.DEBT)));
    draft.update(state -> state.withGuard(guard));
  }

  /** An unplanned failover or a recovery follows a fault, so it does not wait to see the proofs. */
  private static boolean expectsTrouble(Operation operation) {
    return FailoverSteps.of(operation).shieldsInAnyCase();
  }

  /** An owner that has not been revoked yet is expected to be fenced, unless it is attested. */
  private static Stream<SiteEvidence> withoutDurableProof(
      PlanContext context, Operation operation) {
    return context.othersThan(operation.to()).stream()
        .filter(
            site -> !context.state().isOwner(site.name()) || FenceSteps.isAttested(operation, site))
        .filter(site -> !site.verdict().durable());
  }
}
