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
        "the owner cannot be chosen automatically: " + why,
        Remedy.dryRunRecover(plan).withAdvice("find the site with the newest data, then: "));
  }

  static Finding otherSiteRunning(PlanName plan, SiteName site, SiteName owner) {
    return new Finding(
        Code.SEEN_ACTIVE,
        site,
        "%s is running: making %s the owner would fence it, and lose any writes that %s lacks"
            .formatted(site, owner, owner),
        Remedy.recover(plan, site),
        Remedy.recoverWithDataLoss(plan, owner).withAdvice("to lose that data: "));
  }

  static Finding deviceTaken(PlanName plan, String device, PlanName holder) {
    return new Finding(
        Code.ORPHANED,
        null,
        "%s was deleted or retired in Git, and plan %s now uses its device %s"
            .formatted(plan, holder, device),
        Remedy.approve(plan).withAdvice("in Git, give it retired: true, then: "));
  }

  static Finding ownerNotRunning(SiteName owner) {
    return new Finding(
        Code.NOT_READY,
        owner,
        owner + " does not appear to be running, and would be started with whatever data it has",
        Remedy.manual("make sure that no other site has newer data"));
  }

  static Finding ownerOwesFence(PlanName plan, SiteName owner) {
    return new Finding(
        Code.OWES_FENCE,
        owner,
        owner
            + " owes a fence, which means that another site took over from it and may have newer data",
        Remedy.history(plan));
  }

  static Finding siteUnknown(PlanName plan, SiteName site) {
    return new Finding(
        Code.UNPROVEN,
        site,
        site + " is in an unknown state, and may be the real owner",
        Remedy.check(plan, site));
  }

  static Finding changeHeld(PlanName plan) {
    return new Finding(
        Code.HELD,
        null,
        "a change of sites or devices is held, so the recovery would use the previous sites and devices",
        Remedy.approve(plan).withAdvice("if those in Git are correct, first: "));
  }
}
