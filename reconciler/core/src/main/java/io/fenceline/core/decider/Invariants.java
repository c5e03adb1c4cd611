package io.fenceline.core.decider;

import io.fenceline.core.failover.SelfFenceTimeout;
import io.fenceline.driver.Layer;
import io.fenceline.kernel.Draft;
import io.fenceline.kernel.PlanContext;
import io.fenceline.kernel.SharedDeviceUsage;
import io.fenceline.kernel.SiteEvidence;
import io.fenceline.model.call.DeviceCall;
import io.fenceline.model.plan.SiteName;
import io.fenceline.model.plan.Target;
import io.fenceline.model.state.Action;
import io.fenceline.model.state.ArmingRecord;
import io.fenceline.model.state.Operation;
import io.fenceline.model.state.Phase;
import io.fenceline.model.state.PlanState;
import io.fenceline.model.state.SiteState;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Checks the safety promises on every decision, in production too. The checks are written
 * separately from the rules, so that one bug cannot break both. A failed check discards the
 * decision and halts that one plan.
 */
final class Invariants {
  private Invariants() {}

  static void check(PlanState before, Draft after, List<DeviceCall> issued) {
    PlanState state = after.state();
    require(!state.generation().isBelow(before.generation()), "the generation fell");
    SiteName owner = state.ownership().owner();
    if (owner != null
        && !(before.isOwner(owner) && before.generation().equals(state.generation()))) {
      checkGrant(before, after, owner);
    }
    before
        .sites()
        .forEach(
            (name, site) -> {
              SiteState now = state.sites().get(name);
              boolean debtEnded =
                  site.exposure().debt() != null && (now == null || now.exposure().debt() == null);
              require(
                  !debtEnded
                      || state.isOwner(name)
                      || after
                          .proofAt(name)
                          .filter(proof -> isDurable(proof, before, state, name))
                          .isPresent(),
                  name + "'s debt ended without durable proof");
            });
    issued.forEach(call -> checkCall(after, call));
    checkInSyncSet(before, state);
  }

  private static void checkInSyncSet(PlanState before, PlanState after) {
    Set<SiteName> inSync = after.replication().inSync();
    Set<SiteName> required = after.replication().required();
    require(
        inSync.isEmpty() || (required != null && required.containsAll(inSync)),
        "a site is in sync, but commits need not wait for it");
    Set<SiteName> asked = before.replication().required();
    for (SiteName site : inSync) {
      require(
          before.replication().inSync().contains(site) || (asked != null && asked.contains(site)),
          site + " joined the in-sync set before commits could wait for it");
    }
    require(
        inSync.isEmpty() || !(after.phase() == Phase.PROMOTING || after.isFrozenOrRetired()),
        "the in-sync set outlasted its owner");
  }

  /** Whether every target of some level read as durably fenced, in the plan before or after. */
  private static boolean isDurable(
      Draft.Proof proof, PlanState before, PlanState after, SiteName name) {
    return Stream.of(before, after)
        .flatMap(state -> Stream.ofNullable(state.plan().sites().get(name)))
        .flatMap(site -> site.levels().stream())
        .anyMatch(
            level ->
                level.targets().stream()
                    .map(target -> proof.readings().get(target.name()))
                    .allMatch(reading -> reading != null && reading.durable()));
  }

  private static void checkGrant(PlanState before, PlanContext after, SiteName owner) {
    require(
        before.ownership().owner() == null
            || before.generation().isBelow(after.state().generation()),
        "the owner changed within a generation");
    require(
        !after.at(owner).isBeingFenced(), owner + " was granted the plan with a fence outstanding");
    for (SiteEvidence other : after.othersThan(owner)) {
      boolean adopted = before.phase() == Phase.PENDING && other.verdict().isFenced();
      require(
          !other.mayBeActive() || other.owesFence() || other.verdict().durable() || adopted,
          owner
              + " was granted the plan while "
              + other.name()
              + " may be active and owes nothing");
      require(
          !other.mayBeActive()
              || other.verdict().isFenced()
              || other.isDecommissioned()
              || isAttested(before, other.name())
              || isAttested(after.state(), other.name())
              || isPastSelfFence(before, after, other.name()),
          owner
              + " was granted the plan past "
              + other.name()
              + ", which is neither fenced nor attested");
    }
  }

  private static boolean isPastSelfFence(PlanState before, PlanContext after, SiteName site) {
    Operation operation = before.operation();
    ArmingRecord arming = after.facts().arming();
    return operation != null
        && arming != null
        && arming.isForGrant(site, operation.backedGrant())
        && SelfFenceTimeout.of(after, arming)
            .filter(timeout -> timeout.elapsed(after, operation).compareTo(timeout.length()) >= 0)
            .isPresent();
  }

  private static boolean isAttested(PlanState state, SiteName site) {
    return state.operation() != null
        && state.operation().consent().attestations().containsKey(site);
  }

  private static void checkCall(PlanContext after, DeviceCall call) {
    if (call.role() != Target.Role.FENCE || !call.action().changes()) {
      return;
    }
    SiteEvidence site = after.at(call.site());
    boolean owner = after.state().isOwner(call.site());
    if (call.action() == Action.RESTART) {
      require(
          after.state().phase() == Phase.ACTIVE
              && after.state().operation() == null
              && (owner || !site.mayBeActive()),
          call.site() + " would be restarted, and is neither the settled owner nor a standby");
      return;
    }
    Target target = site.site().target(call.target()).orElseThrow();
    for (SharedDeviceUsage other : site.shared(target).others().usages()) {
      require(
          call.action() == Action.UNFENCE ? other.onGuard() : !other.holdsSite(),
          call.site()
              + "/"
              + call.target()
              + " would be switched without the permission of "
              + other.plan());
    }
    if (call.action() != Action.UNFENCE) {
      require(!owner, "the owner " + call.site() + " would be fenced");
      return;
    }
    require(!site.isBeingFenced(), call.site() + " would be unfenced with a fence outstanding");
    Layer layer = target.layer();
    boolean returning =
        site.state().isReturningToStandby()
            && (layer == Layer.NETWORK || (layer == Layer.POWER && site.owesFence()));
    require(owner || returning, call.site() + " would be unfenced without owning the plan");
  }

  private static void require(boolean holds, String broken) {
    if (!holds) {
      throw new BrokenInvariantException(broken);
    }
  }
}
