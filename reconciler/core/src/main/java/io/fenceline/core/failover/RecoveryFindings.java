package io.fenceline.core.failover;

import io.fenceline.model.command.Finding;
import io.fenceline.model.command.Finding.Code;
import io.fenceline.model.command.Remedy;
import io.fenceline.model.plan.PlanName;
import io.fenceline.model.plan.SiteName;

/**
 * The wording of the refusals and warnings of {@code fenceline recover}. {@link RecoveryAssessment}
 * decides which apply.
 */
final class RecoveryFindings {
  private RecoveryFindings() {}

  static Finding ownerUnclear(PlanName plan, String why) {
    return new Finding(
        Code.FROZEN,
        null,
        "the owner is not evident: " + why,
        Remedy.dryRunRecover(plan).withAdvice("find the site with the newest data, then: "));
  }

  static Finding otherSiteRunning(PlanName plan, SiteName site, SiteName owner) {
    return new Finding(
        Code.SEEN_ACTIVE,
        site,
        "%s is running: naming %s fences it, and discards whatever %s lacks"
            .formatted(site, owner, owner),
        Remedy.recover(plan, site),
        Remedy.recoverWithDataLoss(plan, owner).withAdvice("to lose that data: "));
  }

  static Finding deviceTaken(PlanName plan, String device, PlanName holder) {
    return new Finding(
        Code.ORPHANED,
        null,
        "Git has ended %s, and plan %s has its device %s now".formatted(plan, holder, device),
        Remedy.approve(plan).withAdvice("commit it with retired: true, then: "));
  }

  static Finding ownerNotRunning(SiteName owner) {
    return new Finding(
        Code.NOT_READY,
        owner,
        owner + " does not read as running, and would be started with whatever data it has",
        Remedy.manual("make sure that no other site has newer data"));
  }

  static Finding ownerOwesFence(PlanName plan, SiteName owner) {
    return new Finding(
        Code.OWES_FENCE,
        owner,
        owner + " owes a fence: when that was recorded, another site had taken over from it",
        Remedy.history(plan));
  }

  static Finding siteUnknown(PlanName plan, SiteName site) {
    return new Finding(
        Code.UNPROVEN,
        site,
        site + " reads neither as running nor as fenced, and may be the true owner",
        Remedy.check(plan, site));
  }

  static Finding changeHeld(PlanName plan) {
    return new Finding(
        Code.HELD,
        null,
        "a change of sites or devices is held, so the recovery would use the older ones",
        Remedy.approve(plan).withAdvice("if Git's are the right ones, first: "));
  }
}
