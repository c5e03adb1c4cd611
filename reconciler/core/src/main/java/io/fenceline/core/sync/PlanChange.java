package io.fenceline.core.sync;

import io.fenceline.core.command.Finding;
import io.fenceline.core.command.Finding.Code;
import io.fenceline.core.command.Next;
import io.fenceline.core.draft.Draft;
import io.fenceline.core.draft.Ledger;
import io.fenceline.core.evidence.Facts;
import io.fenceline.core.evidence.SiteEvidence;
import io.fenceline.core.judge.Disarming;
import io.fenceline.core.plan.Generation;
import io.fenceline.core.plan.Plan;
import io.fenceline.core.plan.Site;
import io.fenceline.core.plan.SiteName;
import io.fenceline.core.plan.Target;
import io.fenceline.core.state.HistoryEntry.Event;
import io.fenceline.core.state.Phase;
import io.fenceline.core.state.PlanState;
import io.fenceline.core.state.SiteState;
import io.fenceline.core.state.Tick;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.BiFunction;
import java.util.stream.Collectors;

/** Applies the accepted version of a plan, or the part of it that cannot hurt. */
public final class PlanChange {
  private PlanChange() {}

  public static void apply(Draft draft) {
    Facts.Desired desired = draft.facts().desired();
    if (desired == null) {
      return;
    }
    Plan next = desired.plan() == null ? null : desired.plan().withMove(null);
    boolean retired = draft.state().phase() == Phase.RETIRED;
    boolean orphaned = next == null && !retired;
    if (orphaned && !draft.state().sync().orphaned()) {
      draft.note(Event.ORPHANED, null, "the plan is gone from Git, and is still enforced");
    }
    draft.updateSync(sync -> sync.withOrphaned(orphaned));
    if (next == null) {
      standDown(draft, false);
      setHeld(draft, List.of());
    } else if (!retired) {
      bringIntoStep(draft, next);
    } else if (!next.retired()) {
      revive(draft, next);
    }
  }

  /**
   * Retiring freed the plan's devices, so a site that it comes back without cannot be held on to.
   */
  private static void revive(Draft draft, Plan next) {
    String leftOut =
        draft.allSites().stream()
            .filter(site -> site.mayBeActive() && !next.sites().containsKey(site.name()))
            .map(
                site ->
                    ". It no longer has "
                        + site.name()
                        + ", which may be active and will not be fenced")
            .collect(Collectors.joining());
    Installer.install(draft, next);
    new Ledger(draft)
        .freeze(
            Generation.NONE,
            "a retired name has come back; an admin must name its owner" + leftOut);
  }

  /**
   * Applies what only an admin's approval was holding. Returns what still holds it, if it cannot.
   */
  public static List<Finding> approve(Draft draft, Facts.Desired desired) {
    Plan next = Objects.requireNonNull(desired.plan()).withMove(null);
    boolean ending = endsFrozenPlan(draft, next);
    Plan approved =
        takesCorrections(draft.state()) && !ending ? corrected(draft.plan(), next) : next;
    List<Finding> holds = new ArrayList<>(Holds.against(draft, approved));
    holds.removeIf(hold -> hold.code() == Code.NEEDS_APPROVAL);
    if (!ending
        && isMidOperation(draft.state())
        && (!takesCorrections(draft.state()) || approved.equals(draft.plan()))) {
      holds.add(midOperation(draft));
    }
    if (holds.isEmpty()
        && needsDisarming(draft, approved)
        && draft
            .state()
            .automation()
            .disarmSince()
            .filter(since -> Disarming.isDone(draft, since))
            .isEmpty()) {
      holds.add(
          new Finding(
              Code.STILL_ARMED,
              draft.state().ownership().owner(),
              "the change needs self-fencing disarmed first",
              "fenceline pause " + draft.name()));
    }
    if (holds.isEmpty()) {
      Installer.install(draft, approved);
    }
    return holds;
  }

  private static void bringIntoStep(Draft draft, Plan next) {
    // Self-fencing stays on for as long as anything else would hold the change anyway.
    standDown(
        draft,
        needsDisarming(draft, next)
            && !isMidOperation(draft.state())
            && Holds.against(draft, next).isEmpty());
    if (!next.equals(draft.plan())) {
      Installer.install(
          draft,
          holds(draft, next).isEmpty()
              ? next
              : withAddedSites(draft.state(), harmlessPart(draft.state(), next), next));
    }
    setHeld(draft, next.equals(draft.plan()) ? List.of() : holds(draft, next));
    if (draft.plan().retired()) {
      new Ledger(draft).retire();
    }
  }

  private static List<Finding> holds(Draft draft, Plan next) {
    List<Finding> holds = new ArrayList<>(Holds.against(draft, next));
    if (endsFrozenPlan(draft, next)) {
      holds.add(
          new Finding(
              Code.NEEDS_APPROVAL,
              null,
              "a change is held: it retires a frozen plan",
              Next.approve(draft.name())));
    } else if (takesCorrections(draft.state())
        && !corrected(draft.plan(), next).equals(draft.plan())) {
      holds.add(
          new Finding(
              Code.NEEDS_APPROVAL,
              null,
              "a change is held: it "
                  + (draft.plan().observesOnly() && !next.observesOnly()
                      ? "starts enforcing"
                      : "corrects targets")
                  + " while the plan is "
                  + draft.state().phase(),
              Next.approve(draft.name())));
    } else if (isMidOperation(draft.state())) {
      holds.add(midOperation(draft));
    }
    Tick standDown = draft.state().automation().standDown();
    if (holds.isEmpty() && standDown != null && !Disarming.isDone(draft, standDown)) {
      holds.add(
          new Finding(
              Code.HELD,
              draft.state().ownership().owner(),
              "a change is held until self-fencing is disarmed",
              "it applies by itself then; to see what that waits for: "
                  + Next.status(draft.name())));
    }
    return holds;
  }

  /** Whether a change would leave nobody to look after the owner's self-fence as it stands. */
  private static boolean needsDisarming(Draft draft, Plan next) {
    Site owner = draft.owner().map(SiteEvidence::site).orElse(null);
    Site later = owner == null ? null : next.sites().get(owner.name());
    return owner != null
        && later != null
        && Disarming.isNeeded(draft)
        && (next.retired() || next.observesOnly() || !later.node().equals(owner.node()));
  }

  private static void standDown(Draft draft, boolean needed) {
    draft.updateAutomation(
        automation ->
            automation.withStandDown(
                needed ? Objects.requireNonNullElse(automation.standDown(), draft.now()) : null));
  }

  private static boolean endsFrozenPlan(Draft draft, Plan next) {
    return next.retired() && draft.state().phase() == Phase.FROZEN;
  }

  private static Finding midOperation(Draft draft) {
    return draft.state().phase() == Phase.FROZEN
        ? new Finding(
            Code.HELD,
            null,
            "a change is held until the plan is recovered",
            Next.recover(draft.name()))
        : new Finding(
            Code.HELD,
            null,
            "a change is held until the operation under way has ended",
            "it applies by itself then; to see what that waits for: " + Next.status(draft.name()));
  }

  private static boolean isMidOperation(PlanState state) {
    return state.phase() != Phase.PENDING
        && (state.operation() != null
            || state.phase() == Phase.FROZEN
            || state.sites().values().stream().anyMatch(SiteState::isReturningToStandby));
  }

  private static boolean takesCorrections(PlanState state) {
    return state.phase() == Phase.BLOCKED
        || state.phase() == Phase.PROMOTING
        || state.phase() == Phase.FROZEN;
  }

  /**
   * The plan in force with the later version of each site that both have, and enforced if the later
   * is.
   */
  private static Plan corrected(Plan current, Plan next) {
    Plan merged = mergeSites(current, next, (site, later) -> later);
    return next.observesOnly() ? merged : merged.withEnforcement(next.enforcement());
  }

  /**
   * A frozen plan may be older than its sites. A recovery must fence them all, and may name any.
   */
  private static Plan withAddedSites(PlanState state, Plan current, Plan next) {
    if (state.phase() != Phase.FROZEN) {
      return current;
    }
    Map<SiteName, Site> sites = new TreeMap<>(next.sites());
    sites.putAll(current.sites());
    return current.withSites(sites);
  }

  /** The plan in force with new credentials and time-outs, and with new shields if it is stuck. */
  private static Plan harmlessPart(PlanState state, Plan next) {
    return mergeSites(
        state.plan(),
        next,
        (site, later) -> {
          List<Target> targets = new ArrayList<>();
          for (Target target : site.targets()) {
            targets.add(
                later
                    .target(target.name())
                    .filter(each -> each.device().equals(target.device()))
                    .map(target::withAccessOf)
                    .orElse(target));
          }
          if (takesCorrections(state)) {
            later.shields().stream()
                .filter(
                    shield ->
                        site.target(shield.name()).isEmpty()
                            && !state.plan().devices().contains(shield.device()))
                .forEach(targets::add);
          }
          // Kept in Git's order, so that a plan with nothing else changed equals Git's.
          targets.sort(Comparator.comparingInt(target -> later.targets().indexOf(target)));
          return Set.copyOf(targets).equals(Set.copyOf(site.targets()))
              ? site
              : site.withTargets(targets);
        });
  }

  private static Plan mergeSites(Plan current, Plan next, BiFunction<Site, Site, Site> merge) {
    Map<SiteName, Site> sites = new TreeMap<>(current.sites());
    next.sites()
        .forEach(
            (name, later) -> sites.computeIfPresent(name, (key, site) -> merge.apply(site, later)));
    return current.withSites(sites);
  }

  private static void setHeld(Draft draft, List<Finding> holds) {
    List<Finding> before = draft.state().sync().held();
    holds.stream()
        .filter(hold -> !before.contains(hold))
        .forEach(hold -> draft.note(Event.HELD, hold.site(), hold.message()));
    draft.updateSync(sync -> sync.withHeld(holds));
  }
}
