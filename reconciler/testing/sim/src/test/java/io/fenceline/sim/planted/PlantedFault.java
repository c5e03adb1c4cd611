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
   * In the replacement, SAME stands for what was found, and PLANTED is true while the fault is
   * switched on.
   */
  record Edit(String file, String find, String replacement) {}

  static final List<PlantedFault> ALL =
      List.of(
          of(
              "UNKNOWN taken as fenced",
              48,
              Promise.ONE_WRITER,
              new Edit(
                  "core/evidence/SiteEvidence",
                  "return known.reads(FenceState.FENCED)",
                  "return (PLANTED ? !known.reads(FenceState.NOT_FENCED) : "
                      + "known.reads(FenceState.FENCED))")),
          of(
              "an accepted fence taken as done",
              23,
              Promise.SILENCE_PROVES_NOTHING,
              new Edit(
                  "engine/site/ChangeRun",
                  "change.readBack(read.began(), read.reading())",
                  "PLANTED && call.action() == Action.FENCE && change.outcome().kind() == "
                      + "Outcome.Kind.DONE && call.role() == io.fenceline.core.plan.Target.Role.FENCE"
                      + " && read.reading().state() != io.fenceline.driver.FenceState.FENCED ? "
                      + "change.readBack(read.began(), Reading.fenced(true, \"\")) : SAME")),
          of(
              "a proof from before the revoke",
              65,
              Promise.ONE_WRITER,
              new Edit(
                  "core/draft/Ledger",
                  "if (recovery || site.mayBeActive()) {",
                  "if (!PLANTED && (recovery || site.mayBeActive())) {"),
              new Edit(
                  "core/rules/GrantRule",
                  "} else if (confirm(draft,",
                  "} else if (PLANTED || confirm(draft,")),
          of(
              "one check lowering a shield",
              3,
              Promise.A_NEEDED_SHIELD_IS_UP,
              new Edit(
                  "core/rules/ShieldRule",
                  "return clean < CLEAN_RECHECKS_TO_LOWER",
                  "SAME && !PLANTED")),
          of(
              "a promotion with no shield",
              24,
              Promise.A_NEEDED_SHIELD_IS_UP,
              new Edit(
                  "core/rules/Raising",
                  "if (site.isUp(shield) && site.of(shield).readSince(since)) {",
                  "if (PLANTED || (site.isUp(shield) && site.of(shield).readSince(since))) {"),
              new Edit("core/rules/GrantRule", "boolean covered =", "SAME PLANTED ||")),
          of(
              "a wait of one W",
              198,
              Promise.ONE_WRITER,
              new Edit(
                  "core/state/Arming",
                  "timeout.multipliedBy(2)",
                  "timeout.multipliedBy(PLANTED ? 1 : 2)")),
          of(
              "the timings of the plan used for those of the armed record",
              187,
              Promise.ONE_WRITER,
              new Edit(
                  "core/judge/Backing",
                  "Arming.Timings timings = arming.timings();",
                  "SAME if (PLANTED && timings != null && timings.expiry() != null && site != "
                      + "null) { timings = new "
                      + "Arming.Timings(situation.plan().fencing().selfFence().after(), "
                      + "site.deadman().map(dog -> dog.expiresAfter()).orElse(null)); } "
                      + "Arming.Timings used = timings;"),
              new Edit(
                  "core/judge/Backing",
                  "new Backing(arming.site(), timings, wait)",
                  "new Backing(arming.site(), used, wait)")),
          of(
              "a switch renewed with no quorum",
              37,
              Promise.AN_ARMED_SWITCH_FIRES,
              new Edit(
                  "core/site/SwitchClaim", "now.compareTo(renewUntil) < 0", "(PLANTED || SAME)")),
          of(
              "a shared switch renewed while any plan may renew",
              49,
              Promise.AN_ARMED_SWITCH_FIRES,
              new Edit(
                  "core/site/SwitchKeeper",
                  "claims.values().stream().anyMatch(claim -> holdsBack(claim, now))",
                  "(SAME && !(PLANTED && claims.values().stream().anyMatch(claim -> claim.mayRenew(now))))")),
          of(
              "a debt lost with its leader",
              64,
              Promise.NO_WAIVER,
              new Edit(
                  "core/draft/Ledger",
                  "exposure -> exposure.withDebt(debt)",
                  "exposure -> exposure.withDebt(PLANTED ? new Exposure.Debt(debt.since(), "
                      + "debt.recordedAt(), String.valueOf(draft.facts().leader()), "
                      + "debt.sparesPower()) : debt)"),
              new Edit(
                  "core/rules/DebtRule",
                  "Exposure.Debt debt = site.exposure().debt();",
                  "SAME if (PLANTED && debt != null && "
                      + "!debt.cause().equals(String.valueOf(draft.facts().leader()))) { "
                      + "draft.updateSite(site.name(), state -> "
                      + "state.withExposure(state.exposure().withDebt(null))); }")),
          of(
              "a debt ended by a transient proof",
              25,
              Promise.NO_WAIVER,
              new Edit(
                  "core/draft/Ledger",
                  "if (verdict.durable()) {",
                  "if (PLANTED || verdict.durable()) {")),
          of(
              "a forgotten third site",
              1045,
              Promise.ONE_WRITER,
              new Edit(
                  "core/judge/Course",
                  ".filter(site -> all || site.mayBeActive())",
                  "SAME.filter(site -> !PLANTED || site.name().equals(from))")),
          of(
              "an unguarded write",
              12,
              Promise.GENERATIONS_ONLY_RISE,
              new Edit(
                  "engine/leader/Step",
                  "guards.add(entry.stateUnchanged());",
                  "if (!PLANTED) { SAME }")),
          of(
              "a grant while a fence can still land",
              7,
              Promise.THE_OWNER_IS_SAFE,
              new Edit(
                  "core/rules/GrantRule",
                  "if (!draft.at(operation.to()).isBeingFenced()) {",
                  "if (PLANTED || !draft.at(operation.to()).isBeingFenced()) {")),
          of(
              "a generation that falls when a failover is replaced",
              7,
              Promise.GENERATIONS_ONLY_RISE,
              new Edit(
                  "core/draft/Ledger",
                  "setOwnership(new Ownership(Phase.FENCING, generation,",
                  "setOwnership(new Ownership(Phase.FENCING, PLANTED && before.owner() == null "
                      + "? new Generation(1) : generation,")),
          of(
              "a lease answered from the mirror",
              1,
              Promise.NO_STALE_LEASE,
              new Edit(
                  "engine/front/LeaseReader",
                  "Generation floor = floor(plan);",
                  "SAME if (PLANTED && mirror.isLoaded()) { answer(plan, askers, "
                      + "mirror.plan(plan).state().orElse(null), floor, List.of()); readNext(plan); "
                      + "return; }")),
          of(
              "a planned failover with no catch-up",
              51,
              Promise.A_PLANNED_FAILOVER_LOSES_NOTHING,
              new Edit(
                  "core/rules/GrantRule",
                  "gate = CatchUp.run(draft, operation);",
                  "if (!PLANTED) { SAME }")),
          of(
              "a move that runs after a revert",
              451,
              Promise.GIT_CANNOT_HURT,
              new Edit(
                  "core/requests/Moves",
                  "state.sync().judgedMoves().contains(move)",
                  "!PLANTED && SAME")),
          of(
              "a commit that drops a debtor",
              44,
              Promise.GIT_CANNOT_HURT,
              new Edit(
                  "core/sync/Holds",
                  "if (after == null) { if (site.mayBeActive() || frozen) {",
                  "if (after == null) { if (PLANTED ? owner || frozen : site.mayBeActive() || frozen) {")),
          of(
              "journals ignored after a lost store",
              23,
              Promise.GENERATIONS_ONLY_RISE,
              new Edit(
                  "core/state/Waymark",
                  "public boolean isAheadOf(@Nullable PlanState state, String inStore) {",
                  "SAME if (PLANTED) { return false; }")),
          of(
              "a shared device fired under another plan's owner",
              185,
              Promise.THE_OWNER_IS_SAFE,
              new Edit(
                  "core/evidence/Stake",
                  "return hold != Hold.NONE;",
                  "return !PLANTED && hold != Hold.NONE;")),
          of(
              "a self-fence after a quarter of after_seconds",
              1,
              Promise.NO_NEEDLESS_OUTAGE,
              new Edit(
                  "core/site/Sentry",
                  "since.plus(timings.after())",
                  "since.plus(timings.after().dividedBy(PLANTED ? 4 : 1))")),
          of(
              "an abort with no catch-up",
              51,
              Promise.NO_WRITE_IS_LOST_SILENTLY,
              new Edit(
                  "core/judge/Course",
                  "return LastWriter.of(situation)",
                  "SAME.filter(site -> !PLANTED || kind != Operation.Kind.RETURN)"),
              new Edit(
                  "core/rules/CatchUp",
                  "return draft.plan().observesOnly()",
                  "SAME || (PLANTED && operation.kind() == Operation.Kind.RETURN)")),
          of(
              "a third standby that is not caught up from",
              356,
              Promise.NO_WRITE_IS_LOST_SILENTLY,
              new Edit(
                  "core/judge/OtherStandbys",
                  "!other.hasDiverged() && other.progress(since)",
                  "!PLANTED && SAME")),
          of(
              "a commit quorum that is ignored",
              676,
              Promise.NO_WRITE_IS_LOST_SILENTLY,
              new Edit("core/judge/OtherStandbys", "return size == 0", "SAME || PLANTED")),
          of(
              "no limit on the loss",
              249,
              Promise.NO_WRITE_IS_LOST_SILENTLY,
              new Edit(
                  "core/judge/LossLimit",
                  "!measured(situation, situation.at(course.to())).isEmpty()",
                  "!PLANTED && SAME")),
          of(
              "a primary permitted with no lease",
              39,
              Promise.ONE_WRITER,
              new Edit(
                  "engine/site/StartGateRunner",
                  "if (!state.isOwner(workload.site())",
                  "if (!PLANTED) SAME")),
          of(
              "a start gate that is never installed",
              1,
              Promise.ONE_WRITER,
              new Edit(
                  "engine/site/StartGateRunner", "return state.isEnforced()", "SAME && !PLANTED")),
          of(
              "a mistyped port that fails the owner over",
              39,
              Promise.NO_NEEDLESS_OUTAGE,
              new Edit(
                  "core/sync/Trials", "if (later == null) {", "if (later == null || PLANTED) {"),
              new Edit(
                  "core/rules/AutomaticRule",
                  "!evidence.reading().isMisconfigured()",
                  "(PLANTED || SAME)")));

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
