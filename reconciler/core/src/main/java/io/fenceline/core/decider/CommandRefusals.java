package io.fenceline.core.decider;

import io.fenceline.kernel.Destinations;
import io.fenceline.kernel.PlanContext;
import io.fenceline.kernel.SiteEvidence;
import io.fenceline.model.command.Finding;
import io.fenceline.model.command.Finding.Code;
import io.fenceline.model.command.Remedy;
import io.fenceline.model.plan.Level;
import io.fenceline.model.plan.PlanName;
import io.fenceline.model.plan.SiteName;
import org.jspecify.annotations.Nullable;

/**
 * The wording of the refusals that {@link CommandDispatcher}, {@link PlanCommands} and {@link
 * SiteCommands} give.
 */
final class CommandRefusals {
  private CommandRefusals() {}

  static Finding retired(PlanName plan) {
    return new Finding(
        Code.NO_SUCH_PLAN,
        null,
        plan + " is retired",
        Remedy.recover(plan).withAdvice("remove retired: true in Git, then: "));
  }

  static Finding nothingToApprove(PlanName plan) {
    return new Finding(Code.WRONG_STATE, null, plan + " has no held change", Remedy.status(plan));
  }

  static Finding otherCommitAccepted(PlanName plan, String accepted, String approved) {
    return new Finding(
        Code.WRONG_STATE,
        null,
        "the accepted commit is now " + accepted + ", not " + approved,
        Remedy.status(plan));
  }

  static Finding isOwner(PlanContext context, SiteName site, String verb) {
    return new Finding(
        Code.IS_OWNER,
        site,
        site + " owns the plan, and the owner is never " + verb,
        Remedy.failover(context.name(), Destinations.insteadOf(context, site))
            .withAdvice("move the plan away first: "));
  }

  static Finding noSuchLevel(PlanName plan, SiteEvidence site, @Nullable Integer level) {
    return new Finding(
        Code.NO_SUCH_LEVEL,
        site.name(),
        site.name()
            + " has no level "
            + level
            + "; it has "
            + site.site().levels().stream().map(Level::number).toList(),
        Remedy.status(plan));
  }

  static Finding debtorNotFenced(PlanName plan, SiteEvidence site) {
    SiteName name = site.name();
    return new Finding(
        Code.OWES_FENCE,
        name,
        name
            + " owes a fence and reads "
            + site.verdict().state()
            + "; it can be marked as being prepared only while it reads FENCED",
        Remedy.fence(plan, name));
  }

  static Finding decommissionBeforeAdoption(PlanName plan, SiteName site) {
    return new Finding(
        Code.WRONG_STATE,
        site,
        plan + " is not adopted yet, so " + site + " owes no fence",
        Remedy.manual("in Git, remove the site " + site));
  }

  static Finding decommissionOfOwner(PlanContext context, SiteName site) {
    return new Finding(
        Code.IS_OWNER,
        site,
        site + " owns the plan, and the owner is never decommissioned",
        Remedy.attestedFailover(context.name(), Destinations.insteadOfAttested(context, site), site)
            .withAdvice("move the plan away first: "));
  }

  static Finding noSuchNetwork(PlanName plan, SiteEvidence site, String network) {
    SiteName name = site.name();
    return new Finding(
        Code.WRONG_STATE,
        name,
        "%s is not one of %s's networks, which are %s"
            .formatted(network, name, site.site().networks()),
        Remedy.releaseNetwork(plan, name));
  }
}
