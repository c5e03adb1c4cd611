package io.fenceline.model.command;

import static java.util.stream.Collectors.joining;

import io.fenceline.model.plan.NodeName;
import io.fenceline.model.plan.PlanName;
import io.fenceline.model.plan.SiteName;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One thing that an operator can do about a {@link Finding}. The command line prints a line for
 * each remedy, and the console offers a button for those that it can carry out.
 *
 * <p>Programs read {@code action} and its arguments. People read {@code advice} followed by {@code
 * command}. Every suggested command line is written here, and {@code UsageTest} checks that the
 * command line accepts each one.
 *
 * @param site the site to act on, or the destination of a failover; null if the operator chooses it
 * @param attested the site that a failover would declare down
 * @param advice the words before the command, such as "to lose those bytes: "; may be empty
 * @param command ready to paste, apart from words in capitals; null for {@link Action#MANUAL} and
 *     {@link Action#SERVE}
 * @param continues true if it adds to the remedy before it, false if it is an alternative
 */
public record Remedy(
    Action action,
    @Nullable PlanName plan,
    @Nullable SiteName site,
    @Nullable SiteName attested,
    @Nullable NodeName node,
    @Nullable OperationId evacuation,
    String advice,
    @Nullable String command,
    boolean continues) {

  /** What to do. Each value is made by the factory method of the same name. */
  public enum Action {
    /** Something that no command does, such as to wait, repair a device or change Git. */
    MANUAL,
    STATUS,
    HISTORY,
    FAILOVER,
    PLANNED_FAILOVER,
    DRY_RUN_FAILOVER,
    ATTESTED_FAILOVER,
    ACCEPT_DATA_LOSS,
    ACCEPT_UNKNOWN_LOSS,
    ABORT,
    ABORT_WITH_DATA_LOSS,
    ATTEST,
    FENCE,
    CHECK,
    STANDBY,
    DISCARD_DIVERGED,
    RESTART,
    ROLLING_RESTART,
    DRILL,
    CANCEL_DRILL,
    PREPARE,
    END_PREPARE,
    DECOMMISSION,
    RELEASE_NETWORK,
    PAUSE,
    RESUME,
    RELAX,
    RELAX_LOCALLY,
    END_RELAX,
    APPROVE,
    RECOVER,
    DRY_RUN_RECOVER,
    RECOVER_WITH_DATA_LOSS,
    RECOVER_ALL,
    RESTORE,
    EVACUATE,
    EVACUATIONS,
    CANCEL_EVACUATION,
    SERVE
  }

  private static final Set<Action> UNPLANNED_FAILOVERS =
      Set.of(
          Action.FAILOVER,
          Action.ATTESTED_FAILOVER,
          Action.ACCEPT_DATA_LOSS,
          Action.ACCEPT_UNKNOWN_LOSS);

  /** This remedy, with the words that lead up to its command. */
  public Remedy withAdvice(String words) {
    return new Remedy(action, plan, site, attested, node, evacuation, words, command, continues);
  }

  /** This remedy, as an addition to the one before it and not an alternative. */
  public Remedy continuing() {
    return new Remedy(action, plan, site, attested, node, evacuation, advice, command, true);
  }

  /**
   * If this remedy repeats an unplanned failover, the same with the attestations and the accepted
   * losses of that request. Without them the new attempt would stop at something that the operator
   * has already answered.
   */
  public Remedy keeping(Command.Failover given) {
    if (!UNPLANNED_FAILOVERS.contains(action) || plan == null || !given.to().equals(site)) {
      return this;
    }
    List<SiteName> down =
        Stream.concat(Stream.ofNullable(attested), given.attested().stream()).distinct().toList();
    String flags =
        (down.isEmpty()
                ? ""
                : down.stream()
                    .map(SiteName::value)
                    .collect(joining(",", " --attest ", " --reason TEXT")))
            + (given.acceptDataLoss() || action == Action.ACCEPT_DATA_LOSS
                ? " --accept-data-loss"
                : "")
            + (given.acceptUnknownLoss() || action == Action.ACCEPT_UNKNOWN_LOSS
                ? " --accept-unknown-loss"
                : "");
    String line = failoverWith(action, plan, site, flags).command;
    SiteName first = down.isEmpty() ? null : down.get(0);
    return new Remedy(action, plan, site, first, node, evacuation, advice, line, continues);
  }

  /** The advice followed by the command. */
  public String text() {
    return command == null ? advice : advice + command;
  }

  /** A line for each remedy. Each alternative after the first line starts with "or". */
  public static List<String> lines(List<Remedy> remedies) {
    List<String> lines = new ArrayList<>();
    for (Remedy remedy : remedies) {
      if (lines.isEmpty() || remedy.continues) {
        lines.add(remedy.text());
      } else {
        boolean adviceEndsInColon = remedy.command != null && !remedy.advice.isEmpty();
        lines.add((adviceEndsInColon ? "or, " : "or: ") + remedy.text());
      }
    }
    return lines;
  }

  public static Remedy manual(String advice) {
    return new Remedy(Action.MANUAL, null, null, null, null, null, advice, null, false);
  }

  // Looking.

  public static Remedy status() {
    return of(Action.STATUS, null, null, "status");
  }

  public static Remedy status(PlanName plan) {
    return onPlan(Action.STATUS, "status", plan);
  }

  public static Remedy history(PlanName plan) {
    return onPlan(Action.HISTORY, "history", plan);
  }

  // Failovers.

  public static Remedy failover(PlanName plan, @Nullable SiteName to) {
    return failoverWith(Action.FAILOVER, plan, to, "");
  }

  public static Remedy plannedFailover(PlanName plan, @Nullable SiteName to) {
    return failoverWith(Action.PLANNED_FAILOVER, plan, to, " --planned");
  }

  public static Remedy dryRunFailover(PlanName plan, @Nullable SiteName to) {
    return failoverWith(Action.DRY_RUN_FAILOVER, plan, to, " --dry-run");
  }

  public static Remedy attestedFailover(PlanName plan, @Nullable SiteName to, SiteName down) {
    String command = failover(plan, to).command + " --attest " + down + " --reason TEXT";
    return new Remedy(Action.ATTESTED_FAILOVER, plan, to, down, null, null, "", command, false);
  }

  public static Remedy acceptDataLoss(PlanName plan, SiteName to) {
    return failoverWith(Action.ACCEPT_DATA_LOSS, plan, to, " --accept-data-loss");
  }

  public static Remedy acceptUnknownLoss(PlanName plan, SiteName to) {
    return failoverWith(Action.ACCEPT_UNKNOWN_LOSS, plan, to, " --accept-unknown-loss");
  }

  public static Remedy abort(PlanName plan) {
    return onPlan(Action.ABORT, "abort", plan);
  }

  public static Remedy abortWithDataLoss(PlanName plan) {
    return of(Action.ABORT_WITH_DATA_LOSS, plan, null, "abort " + plan + " --accept-data-loss");
  }

  // One site.

  public static Remedy attest(PlanName plan, SiteName site) {
    return onSite(Action.ATTEST, "attest", plan, site, " --reason TEXT");
  }

  public static Remedy fence(PlanName plan, SiteName site) {
    return onSite(Action.FENCE, "fence", plan, site, "");
  }

  public static Remedy check(PlanName plan, SiteName site) {
    return onSite(Action.CHECK, "check", plan, site, "");
  }

  public static Remedy standby(PlanName plan, @Nullable SiteName site) {
    return onSite(Action.STANDBY, "standby", plan, site, "");
  }

  public static Remedy discardDiverged(PlanName plan, SiteName site) {
    return onSite(Action.DISCARD_DIVERGED, "standby", plan, site, " --discard-diverged");
  }

  public static Remedy restart(PlanName plan, @Nullable SiteName site) {
    return onSite(Action.RESTART, "restart", plan, site, "");
  }

  public static Remedy prepare(PlanName plan, SiteName site) {
    return onSite(Action.PREPARE, "prepare", plan, site, " --seconds 3600 --reason TEXT");
  }

  public static Remedy endPrepare(PlanName plan, SiteName site) {
    return onSite(Action.END_PREPARE, "prepare", plan, site, " --seconds 0");
  }

  public static Remedy decommission(PlanName plan, SiteName site) {
    return onSite(Action.DECOMMISSION, "decommission", plan, site, " --reason TEXT");
  }

  public static Remedy releaseNetwork(PlanName plan, SiteName site) {
    String flags = " --reason TEXT --release-network CIDR";
    return onSite(Action.RELEASE_NETWORK, "decommission", plan, site, flags);
  }

  // A whole plan.

  public static Remedy rollingRestart(PlanName plan) {
    return onPlan(Action.ROLLING_RESTART, "restart", plan);
  }

  /** With no site, Fenceline chooses one. */
  public static Remedy drill(PlanName plan, @Nullable SiteName site) {
    return site == null
        ? onPlan(Action.DRILL, "drill", plan)
        : onSite(Action.DRILL, "drill", plan, site, "");
  }

  public static Remedy cancelDrill(PlanName plan) {
    return of(Action.CANCEL_DRILL, plan, null, "drill " + plan + " --cancel");
  }

  public static Remedy pause(PlanName plan) {
    return onPlan(Action.PAUSE, "pause", plan);
  }

  public static Remedy resume(PlanName plan) {
    return onPlan(Action.RESUME, "resume", plan);
  }

  public static Remedy relax(PlanName plan) {
    return of(Action.RELAX, plan, null, "relax " + plan + " --seconds 3600 --reason TEXT");
  }

  public static Remedy relaxLocally(PlanName plan) {
    String flags = " --local --seconds 3600 --reason TEXT";
    return of(Action.RELAX_LOCALLY, plan, null, "relax " + plan + flags);
  }

  public static Remedy endRelax(PlanName plan) {
    return of(Action.END_RELAX, plan, null, "relax " + plan + " --seconds 0");
  }

  public static Remedy approve(PlanName plan) {
    return onPlan(Action.APPROVE, "approve", plan);
  }

  /** The command that accepts a whole commit, which waits for an admin and is no plan's finding. */
  public static String approveCommitCommand(String commit) {
    return "fenceline approve --commit " + commit;
  }

  // After the store was lost.

  public static Remedy recover(PlanName plan) {
    return recoverWith(Action.RECOVER, plan, null, "");
  }

  public static Remedy recover(PlanName plan, SiteName owner) {
    return recoverWith(Action.RECOVER, plan, owner, "");
  }

  public static Remedy dryRunRecover(PlanName plan) {
    return recoverWith(Action.DRY_RUN_RECOVER, plan, null, " --dry-run");
  }

  public static Remedy recoverWithDataLoss(PlanName plan, SiteName owner) {
    return recoverWith(Action.RECOVER_WITH_DATA_LOSS, plan, owner, " --accept-data-loss");
  }

  public static Remedy recoverAll() {
    return of(Action.RECOVER_ALL, null, null, "recover --all");
  }

  public static Remedy restore() {
    return of(Action.RESTORE, null, null, "restore FILE");
  }

  // Evacuations and nodes.

  public static Remedy evacuate(SiteName site) {
    return of(Action.EVACUATE, null, site, "evacuate " + site + " --to SITE");
  }

  public static Remedy evacuations() {
    return of(Action.EVACUATIONS, null, null, "evacuations");
  }

  public static Remedy evacuations(OperationId id) {
    return onEvacuation(Action.EVACUATIONS, id, "");
  }

  public static Remedy cancelEvacuation(OperationId id) {
    return onEvacuation(Action.CANCEL_EVACUATION, id, " --cancel");
  }

  /**
   * Brings back a silent node. It has no command, because the host may be down and a service
   * manager normally runs the node.
   */
  public static Remedy serve(NodeName node) {
    String advice =
        "check that the host of node %s is up, that fenceline.service runs there, and that it can reach etcd"
            .formatted(node);
    return new Remedy(Action.SERVE, null, null, null, node, null, advice, null, false);
  }

  private static Remedy failoverWith(
      Action action, PlanName plan, @Nullable SiteName to, String flags) {
    return of(action, plan, to, "failover " + plan + " --to " + orPlaceholder(to) + flags);
  }

  private static Remedy recoverWith(
      Action action, PlanName plan, @Nullable SiteName owner, String flags) {
    return of(action, plan, owner, "recover " + plan + " --owner " + orPlaceholder(owner) + flags);
  }

  private static Remedy onSite(
      Action action, String verb, PlanName plan, @Nullable SiteName site, String flags) {
    return of(action, plan, site, verb + " " + plan + " --site " + orPlaceholder(site) + flags);
  }

  private static Remedy onPlan(Action action, String verb, PlanName plan) {
    return of(action, plan, null, verb + " " + plan);
  }

  private static Remedy onEvacuation(Action action, OperationId id, String flags) {
    String command = "fenceline evacuations " + id + flags;
    return new Remedy(action, null, null, null, null, id, "", command, false);
  }

  private static Remedy of(
      Action action, @Nullable PlanName plan, @Nullable SiteName site, String arguments) {
    return new Remedy(action, plan, site, null, null, null, "", "fenceline " + arguments, false);
  }

  private static String orPlaceholder(@Nullable SiteName site) {
    return site == null ? "SITE" : site.value();
  }
}
