package io.fenceline.model.command;

import io.fenceline.model.plan.NodeName;
import io.fenceline.model.plan.PlanName;
import io.fenceline.model.plan.SiteName;

/** The commands that findings point to, ready to paste. */
public final class Next {
  private Next() {}

  public static String status(PlanName plan) {
    return "fenceline status " + plan;
  }

  public static String failover(PlanName plan, SiteName to) {
    return "fenceline failover " + plan + " --to " + to;
  }

  public static String acceptLoss(PlanName plan, SiteName to) {
    return failover(plan, to) + " --accept-data-loss";
  }

  public static String acceptUnknownLoss(PlanName plan, SiteName to) {
    return failover(plan, to) + " --accept-unknown-loss";
  }

  public static String decommission(PlanName plan, SiteName site) {
    return onSite("decommission", plan, site) + " --reason TEXT";
  }

  public static String attestedFailover(PlanName plan, SiteName to, SiteName down) {
    return failover(plan, to) + " --attest " + down + " --reason TEXT";
  }

  public static String attest(PlanName plan, SiteName site) {
    return onSite("attest", plan, site) + " --reason TEXT";
  }

  public static String fence(PlanName plan, SiteName site) {
    return onSite("fence", plan, site);
  }

  public static String check(PlanName plan, SiteName site) {
    return onSite("check", plan, site);
  }

  public static String standby(PlanName plan, SiteName site) {
    return onSite("standby", plan, site);
  }

  public static String discardDiverged(PlanName plan, SiteName site) {
    return standby(plan, site) + " --discard-diverged";
  }

  public static String prepare(PlanName plan, SiteName site) {
    return onSite("prepare", plan, site) + " --seconds 3600 --reason TEXT";
  }

  public static String endPrepare(PlanName plan, SiteName site) {
    return onSite("prepare", plan, site) + " --seconds 0";
  }

  public static String evacuate(SiteName site) {
    return "fenceline evacuate " + site + " --to SITE";
  }

  public static String abort(PlanName plan) {
    return "fenceline abort " + plan;
  }

  public static String evacuation(OperationId id) {
    return "fenceline evacuations " + id;
  }

  public static String resume(PlanName plan) {
    return "fenceline resume " + plan;
  }

  public static String approve(PlanName plan) {
    return "fenceline approve " + plan;
  }

  public static String recover(PlanName plan) {
    return "fenceline recover " + plan + " --owner SITE";
  }

  public static String recoverAll() {
    return "fenceline recover --all";
  }

  public static String restore() {
    return "fenceline restore FILE";
  }

  public static String serve(NodeName node) {
    return "fenceline serve --node " + node;
  }

  private static String onSite(String command, PlanName plan, SiteName site) {
    return "fenceline " + command + " " + plan + " --site " + site;
  }

  public static String approveCommit(String commit) {
    return "fenceline approve --commit " + commit;
  }
}
