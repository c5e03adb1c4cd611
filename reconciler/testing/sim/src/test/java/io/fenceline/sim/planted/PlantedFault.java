package io.fenceline.sim.planted;

import io.fenceline.sim.promises.Promise;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;

/**
 * A mistake that the product could have made, as edits of its source.
 *
 * @param hint a seed that has caught it, where the search begins
 * @param breaks the promise that it breaks in its transcript
 */
record PlantedFault(String name, long hint, Promise breaks, List<Edit> edits) {
  /**
   * Replaces some source text, whatever its line breaks, in the class of that simple name. In the
   * replacement, SAME stands for the text that was found, and PLANTED is an expression that is true
   * while the fault is switched on.
   */
  record Edit(String className, String find, String replacement) {}

  /** The source of a call that lets commits go on without any standby. */
  private static final String RELEASE =
      "task.withAction(Action.APPLY_REQUIRED).withGroup(new io.fenceline.driver.ReplicationGroup(java.util.List.of(), java.util.Set.of(), false))";

  static final List<PlantedFault> ALL =
      List.of(
          of(
              "UNKNOWN taken as fenced",
              23,
              Promise.ONE_WRITER,
              new Edit(
                  "SiteEvidence",
                  "return known.reads(FenceState.FENCED)",
                  "return (PLANTED ? !known.reads(FenceState.NOT_FENCED) : "
                      + "known.reads(FenceState.FENCED))")),
          of(
              "an accepted fence taken as done",
              23,
              Promise.SILENCE_PROVES_NOTHING,
              new Edit(
                  "ChangeCall",
                  "change.withReadBack(read.began(), read.reading())",
                  "PLANTED && call.action() == Action.FENCE && change.outcome().kind() == "
                      + "Outcome.Kind.DONE && call.role() == io.fenceline.model.plan.Target.Role.FENCE"
                      + " && read.reading().state() != io.fenceline.driver.FenceState.FENCED ? "
                      + "change.withReadBack(read.began(), Reading.fenced(true, \"\")) : SAME")),
          of(
              "a proof from before the revoke",
              40,
              Promise.ONE_WRITER,
              new Edit(
                  "Ledger",
                  "if (recovery || site.mayBeActive()) {",
                  "if (!PLANTED && (recovery || site.mayBeActive())) {"),
              new Edit(
                  "GrantSteps", "StepResult.doneIf(read)", "StepResult.doneIf(PLANTED || read)")),
          of(
              "one check lowering a shield",
              3,
              Promise.A_NEEDED_SHIELD_IS_UP,
              new Edit("ShieldRule", "return clean < CLEAN_RECHECKS_TO_LOWER", "SAME && !PLANTED")),
          of(
              "a promotion with no shield",
              4,
              Promise.A_NEEDED_SHIELD_IS_UP,
              new Edit(
                  "ShieldRaiser",
                  "if (site.isUp(shield) && site.of(shield).readSince(since)) {",
                  "if (PLANTED || (site.isUp(shield) && site.of(shield).readSince(since))) {"),
              new Edit("GrantSteps", "boolean covered =", "SAME PLANTED ||")),
          of(
              "a wait of one W",
              859,
              Promise.ONE_WRITER,
              new Edit(
                  "ArmingRecord",
                  "timeout.multipliedBy(2)",
                  "timeout.multipliedBy(PLANTED ? 1 : 2)")),
          of(
              "the timings of the plan used for those of the armed record",
              144,
              Promise.ONE_WRITER,
              new Edit(
                  "SelfFenceTimeout",
                  "ArmingRecord.Timings timings = arming.timings();",
                  "SAME if (PLANTED && timings != null && timings.expiry() != null && site != "
                      + "null) { timings = new "
                      + "ArmingRecord.Timings(context.plan().fencing().selfFence().after(), "
                      + "site.deadman().map(dog -> dog.expiresAfter()).orElse(null)); } "
                      + "ArmingRecord.Timings used = timings;"),
              new Edit(
                  "SelfFenceTimeout",
                  "new SelfFenceTimeout(arming.site(), timings, wait)",
                  "new SelfFenceTimeout(arming.site(), used, wait)")),
          of(
              "a switch renewed with no quorum",
              68,
              Promise.AN_ARMED_SWITCH_FIRES,
              new Edit("DeadmanDemand", "now.compareTo(renewUntil) < 0", "(PLANTED || SAME)")),
          of(
              "a shared switch renewed while any plan may renew",
              68,
              Promise.AN_ARMED_SWITCH_FIRES,
              new Edit(
                  "DeadmanController",
                  "demands.values().stream().anyMatch(demand -> blocksRenewal(demand, now))",
                  "(SAME && !(PLANTED && demands.values().stream().anyMatch(demand -> demand.mayRenew(now))))")),
          of(
              "a debt lost with its leader",
              243,
              Promise.NO_WAIVER,
              new Edit(
                  "Ledger",
                  "exposure -> exposure.withDebt(debt)",
                  "exposure -> exposure.withDebt(PLANTED ? new Exposure.Debt(debt.since(), "
                      + "debt.recordedAt(), String.valueOf(draft.facts().leader()), "
                      + "debt.sparesPower()) : debt)"),
              new Edit(
                  "DebtRule",
                  "Exposure.Debt debt = site.exposure().debt();",
                  "SAME if (PLANTED && debt != null && "
                      + "!debt.cause().equals(String.valueOf(draft.facts().leader()))) { "
                      + "draft.updateSite(site.name(), state -> "
                      + "state.withExposure(state.exposure().withDebt(null))); }")),
          of(
              "a debt ended by a transient proof",
              20,
              Promise.NO_WAIVER,
              new Edit(
                  "Ledger", "if (verdict.durable()) {", "if (PLANTED || verdict.durable()) {")),
          of(
              "a forgotten third site",
              1079,
              Promise.ONE_WRITER,
              new Edit(
                  "OwnerChange",
                  ".filter(site -> all || site.mayBeActive())",
                  "SAME.filter(site -> !PLANTED || site.name().equals(from))")),
          of(
              "an unguarded write",
              30,
              Promise.GENERATIONS_ONLY_RISE,
              new Edit(
                  "DecisionTransaction",
                  "guards.add(entry.stateUnchanged());",
                  "if (!PLANTED) { SAME }")),
          of(
              "a grant while a fence can still land",
              64,
              Promise.THE_OWNER_IS_SAFE,
              new Edit(
                  "GrantSteps",
                  "if (!draft.at(operation.to()).isBeingFenced()) {",
                  "if (PLANTED || !draft.at(operation.to()).isBeingFenced()) {")),
          of(
              "a generation that falls when a failover is replaced",
              1,
              Promise.GENERATIONS_ONLY_RISE,
              new Edit(
                  "Ledger",
                  "setOwnership(new Ownership(Phase.FENCING, generation,",
                  "setOwnership(new Ownership(Phase.FENCING, PLANTED && before.owner() == null "
                      + "? new Generation(1) : generation,")),
          of(
              "a lease answered from the mirror",
              41,
              Promise.NO_STALE_LEASE,
              new Edit(
                  "LeaseReader",
                  "Generation highestSeen = highestGenerationSeen(plan);",
                  "SAME if (PLANTED && mirror.isLoaded()) { answer(plan, requests, "
                      + "mirror.plan(plan).state().orElse(null), highestSeen, List.of()); readNext(plan); "
                      + "return; }")),
          of(
              "a planned failover with no catch-up",
              287,
              Promise.A_PLANNED_FAILOVER_LOSES_NOTHING,
              new Edit("CatchUp", "return context.plan().observesOnly()", "SAME || PLANTED")),
          of(
              "a move that runs after a revert",
              7,
              Promise.GIT_CANNOT_HURT,
              new Edit(
                  "CommittedMoves",
                  "state.sync().judgedMoves().contains(move)",
                  "!PLANTED && SAME")),
          of(
              "a commit that drops a debtor",
              331,
              Promise.GIT_CANNOT_HURT,
              new Edit(
                  "ChangeHolds",
                  "if (change == null) { if (site.mayBeActive() || frozen) {",
                  "if (change == null) { if (PLANTED ? owner || frozen : site.mayBeActive() || frozen) {")),
          of(
              "journals ignored after a lost store",
              19,
              Promise.GENERATIONS_ONLY_RISE,
              new Edit(
                  "HighWaterMark",
                  "public boolean isAheadOf(@Nullable PlanState state, String inStore) {",
                  "SAME if (PLANTED) { return false; }")),
          of(
              "a shared device fired under another plan's owner",
              5,
              Promise.THE_OWNER_IS_SAFE,
              new Edit(
                  "SharedDeviceUsage",
                  "return siteUse != SiteUse.NONE;",
                  "return !PLANTED && siteUse != SiteUse.NONE;")),
          of(
              "a self-fence after a quarter of after_seconds",
              4,
              Promise.NO_NEEDLESS_OUTAGE,
              new Edit(
                  "SelfFenceController",
                  "since.plus(timings.after())",
                  "since.plus(timings.after().dividedBy(PLANTED ? 4 : 1))")),
          of(
              "an abort with no catch-up",
              319,
              Promise.NO_WRITE_IS_LOST_SILENTLY,
              new Edit(
                  "OwnerChange",
                  "return LastWriter.of(context)",
                  "SAME.filter(site -> !PLANTED || kind != Operation.Kind.RETURN)"),
              new Edit(
                  "CatchUp",
                  "return context.plan().observesOnly()",
                  "SAME || (PLANTED && operation.kind() == Operation.Kind.RETURN)")),
          of(
              "a third standby that is not caught up from",
              539,
              Promise.NO_WRITE_IS_LOST_SILENTLY,
              new Edit(
                  "OtherStandbys",
                  "!other.hasDiverged() && other.progress(since)",
                  "!PLANTED && SAME")),
          of(
              "a commit quorum that is ignored",
              539,
              Promise.NO_WRITE_IS_LOST_SILENTLY,
              new Edit("OtherStandbys", "return size == 0", "SAME || PLANTED")),
          of(
              "no limit on the loss",
              425,
              Promise.NO_WRITE_IS_LOST_SILENTLY,
              new Edit(
                  "LossLimit",
                  "static boolean applies(PlanContext context, OwnerChange change) {",
                  "SAME if (PLANTED) { return false; }")),
          of(
              "a primary permitted with no lease",
              19,
              Promise.ONE_WRITER,
              new Edit(
                  "StartGateManager", "if (!state.isOwner(workload.site())", "if (!PLANTED) SAME")),
          of(
              "a start gate that is never installed",
              1,
              Promise.ONE_WRITER,
              new Edit("StartGateManager", "return state.isEnforced()", "SAME && !PLANTED")),
          of(
              "a mistyped port that fails the owner over",
              491,
              Promise.NO_NEEDLESS_OUTAGE,
              new Edit("SettingsTrials", "if (later == null) {", "if (later == null || PLANTED) {"),
              new Edit(
                  "AutomaticFailoverRule",
                  "!evidence.reading().isMisconfigured()",
                  "(PLANTED || SAME)")),
          of(
              "a dry run that omits a call",
              42,
              Promise.THE_DRY_RUN_IS_TRUE,
              new Edit(
                  "DryRunSteps",
                  "for (DeviceCall call : round.calls()) {",
                  "SAME if (PLANTED && call.action() == Action.STANDBY) { continue; }")),
          of(
              "the store before the database when adding",
              2,
              Promise.THE_IN_SYNC_SET_IS_TRUE,
              new Edit(
                  "InSyncRule",
                  "inSync.retainAll(required);",
                  "SAME if (PLANTED) { required.stream().filter(seen.keepingUp()::contains).forEach(inSync::add); }")),
          of(
              "the database before the store when removing",
              2,
              Promise.THE_IN_SYNC_SET_IS_TRUE,
              new Edit(
                  "CommitWatcher",
                  "if (monitor.mustApply(state, reading)) {",
                  "if (PLANTED && reading.released() == null && !state.replication().inSync().isEmpty()) { driver.accept("
                      + RELEASE
                      + ", result -> report(reading, null)); } else SAME")),
          of(
              "relaxing during a fence",
              2,
              Promise.THE_IN_SYNC_SET_IS_TRUE,
              new Edit(
                  "DeviceCaller",
                  "commits.watch(task, then);",
                  "SAME } else if (PLANTED && task.action() == Action.FENCE && task.target().can(io.fenceline.driver.Ability.SYNCHRONOUS_COMMIT)) { call("
                      + RELEASE
                      + ", released -> call(task, then));")),
          of(
              "a restored set",
              1030,
              Promise.THE_IN_SYNC_SET_IS_TRUE,
              new Edit(
                  "Ledger",
                  "restartReplication(null);",
                  "if (!PLANTED || phase != Phase.FROZEN) { SAME }"),
              new Edit(
                  "InSyncRule",
                  "if (!RequiredStandbys.isManaged(draft)) {",
                  "SAME if (PLANTED && draft.state().isFrozenOrRetired()) { return; }")),
          of(
              "a set that outlasts a grant",
              30,
              Promise.THE_IN_SYNC_SET_IS_TRUE,
              new Edit(
                  "Ledger",
                  "restartReplication(RequiredStandbys.initial(draft, to));",
                  "Set<SiteName> kept = new java.util.TreeSet<>(draft.state().replication().inSync()); kept.remove(to); SAME if (PLANTED) { draft.update(state -> state.withReplication(state.replication().withInSync(kept))); }")),
          of(
              "an old confirmation that is believed",
              178,
              Promise.THE_IN_SYNC_SET_IS_TRUE,
              new Edit("CommitMonitor", "barrier = null;", "if (!PLANTED) { SAME }")),
          of(
              "a strict owner that starts by writing alone",
              2,
              Promise.COMMITS_WAIT_AS_THE_PLAN_SAYS,
              new Edit(
                  "RequiredStandbys",
                  "return isManaged(context) ?",
                  "if (PLANTED && isManaged(context)) { return Set.of(); } SAME")),
          of(
              "a stalled standby that is never given up",
              10,
              Promise.COMMITS_WAIT_AS_THE_PLAN_SAYS,
              new Edit(
                  "CommitMonitor",
                  "keepingUp &= !hasStalled(now, limit);",
                  "if (!PLANTED) { SAME }")));

  private static PlantedFault of(String name, long hint, Promise breaks, Edit... edits) {
    return new PlantedFault(name, hint, breaks, List.of(edits));
  }

  /** The scenario that was written for it, in a file of its name. */
  Path transcript() {
    return Path.of(
        "src/test/scenarios/planted",
        name.toLowerCase(Locale.ROOT).replaceAll("[^a-z]+", "-") + ".txt");
  }

  @Override
  public String toString() {
    return name;
  }
}
