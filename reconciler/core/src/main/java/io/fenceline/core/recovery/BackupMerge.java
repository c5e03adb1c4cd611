package io.fenceline.core.recovery;

import io.fenceline.core.planchange.CommittedMoves;
import io.fenceline.core.planchange.KeptSites;
import io.fenceline.core.planchange.SecretHolds;
import io.fenceline.kernel.Draft;
import io.fenceline.kernel.Facts;
import io.fenceline.kernel.Ledger;
import io.fenceline.model.command.Origin;
import io.fenceline.model.plan.Generation;
import io.fenceline.model.plan.Plan;
import io.fenceline.model.plan.PlanName;
import io.fenceline.model.plan.SecretUse;
import io.fenceline.model.plan.Site;
import io.fenceline.model.plan.SiteName;
import io.fenceline.model.plan.Target;
import io.fenceline.model.state.DecommissionRecord;
import io.fenceline.model.state.Exposure;
import io.fenceline.model.state.HistoryEntry;
import io.fenceline.model.state.Phase;
import io.fenceline.model.state.PlanState;
import io.fenceline.model.state.SecretBindings;
import io.fenceline.model.state.SiteState;
import io.fenceline.model.state.Tick;
import io.fenceline.model.state.TimedMark;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Merges one plan's state from a backup into its state in the store, and freezes the plan.
 *
 * <p>Either side may be the newer one, so each field takes the safer value: the higher generation,
 * every debt, every site that may be active. The backup's readings are dropped, because they are
 * old. The class does no I/O.
 */
public final class BackupMerge {
  private final Draft draft;
  private final Ledger ledger;
  private final Origin origin;
  private final boolean sameStore;
  private final Map<String, Plan> holders;
  private final List<String> notes = new ArrayList<>();

  /**
   * A plan after a restore.
   *
   * @param notes what came back, and what could not
   */
  public record Result(PlanState state, List<HistoryEntry> history, List<String> notes) {}

  /**
   * One restore.
   *
   * @param backup how the history names it
   * @param sameStore whether it is of this store, and not of one that was wiped
   * @param holders for each device, the plan that has it in the store or in the accepted commit
   */
  public record RestoreInfo(
      Origin origin, String backup, boolean sameStore, Map<String, Plan> holders) {}

  private BackupMerge(PlanState base, Facts facts, RestoreInfo restore) {
    this.draft = new Draft(base, facts);
    this.ledger = new Ledger(draft);
    this.origin = restore.origin();
    this.sameStore = restore.sameStore();
    this.holders = restore.holders();
  }

  /**
   * Merges one plan.
   *
   * @param base the store's state, or {@link PlanState#pending} where it has none; its definition
   *     stays in force
   * @param saved the backup's state, if it has one
   * @param after a tick that no history uses yet
   */
  public static Result of(
      PlanState base, @Nullable PlanState saved, Facts facts, RestoreInfo restore, Tick after) {
    BackupMerge merge = new BackupMerge(base.withTick(after), facts, restore);
    boolean storeMayBeOlder =
        saved != null && (!restore.sameStore() || base.tick().isBefore(saved.tick()));
    return merge.run(saved, base.tick().equals(Tick.ZERO), storeMayBeOlder, restore.backup());
  }

  /**
   * Does the merge.
   *
   * @param absent whether the store has no state for this plan
   * @param storeMayBeOlder whether the backup may contain something that the store has not seen
   */
  private Result run(
      @Nullable PlanState saved, boolean absent, boolean storeMayBeOlder, String backup) {
    Set<SecretUse> boundBefore = draft.state().boundSecrets();
    Generation generation = draft.state().generation().max(draft.facts().journalGeneration());
    boolean retired = draft.state().phase() == Phase.RETIRED;
    if (saved == null) {
      SecretHolds.withholdFromNewPlan(draft);
    } else {
      generation = generation.max(saved.generation());
      if (absent) {
        retired = saved.phase() == Phase.RETIRED || isSuperseded(saved);
      } else if (retired && wasRetiredWithoutKnowingDebt(saved)) {
        retired = false;
        draft.update(state -> state.withPlan(saved.plan()).withSites(sitesWithoutReadings(saved)));
        notes.add("it was retired only because the store had lost a debt");
      }
    }
    if (retired) {
      ledger.stayRetired(generation);
      if (saved != null && (absent || storeMayBeOlder)) {
        mergeRetired(saved, absent);
      }
    } else {
      ledger.freeze(generation, "restored from a backup, whose owner may be out of date");
      if (saved != null && (saved.phase() != Phase.RETIRED || storeMayBeOlder)) {
        merge(saved, storeMayBeOlder);
      }
      draft.plan().sites().keySet().forEach(ledger::markMayBeActive);
    }
    if (saved != null) {
      mergeApprovals(saved, boundBefore);
    }
    draft.note(
        origin,
        HistoryEntry.Event.RESTORED,
        null,
        saved == null
            ? "it is not in " + backup
            : "%s has it %s at generation %s, owner %s"
                .formatted(
                    backup,
                    saved.phase(),
                    saved.generation(),
                    Objects.toString(saved.ownership().owner(), "none")),
        List.copyOf(notes));
    return new Result(draft.state().withTick(draft.now()), draft.history(), List.copyOf(notes));
  }

  /**
   * Whether the plan is gone from Git and another plan now has its devices. It then comes back
   * retired, because otherwise it would fence the other plan's owner.
   */
  private boolean isSuperseded(PlanState saved) {

    Optional<PlanName> newHolder =
        saved.plan().devices().stream()
            .flatMap(device -> otherHolder(device, saved.plan()).stream())
            .findFirst();
    if (newHolder.isEmpty() || draft.facts().desiredPlan() != null) {
      return false;
    }
    notes.add(
        "it is gone from Git, and plan %s has its devices now, so it %s"
            .formatted(
                newHolder.get(),
                hasDebt(saved)
                    ? "must be retired once it no longer owes a fence"
                    : "comes back retired"));
    return !hasDebt(saved);
  }

  /**
   * Whether the plan was retired only because the store had lost a debt. A debt prevents retiring,
   * so such a plan is brought back.
   */
  private boolean wasRetiredWithoutKnowingDebt(PlanState saved) {
    // After a wipe the journals supply the generation, so only a recovery shows that it has been in
    // force since.
    Generation informed = sameStore ? saved.generation() : Ledger.afterRecovery(saved.generation());
    return hasDebt(saved) && draft.state().generation().isBelow(informed);
  }

  private static boolean hasDebt(PlanState state) {
    return state.sites().values().stream()
        .anyMatch(site -> site.exposure().debt() != null && site.decommission() == null);
  }

  private Map<SiteName, SiteState> sitesWithoutReadings(PlanState saved) {
    Map<SiteName, SiteState> sites = new TreeMap<>();
    saved.sites().keySet().forEach(site -> sites.put(site, SiteState.added(draft.now())));
    return sites;
  }

  /** A secret stays bound wherever either side had it bound. */
  private void mergeApprovals(PlanState saved, Set<SecretUse> boundBefore) {
    Set<SecretUse> savedUses = saved.boundSecrets();
    Map<String, String> namedIn = new TreeMap<>(draft.state().sync().secrets().namedIn());
    savedUses.forEach(use -> namedIn.remove(use.secret()));
    namedIn.putAll(saved.sync().secrets().namedIn());
    Set<SiteName> unapproved = new TreeSet<>(saved.sync().unapprovedFences());
    unapproved.addAll(draft.state().sync().unapprovedFences());
    unapproved.retainAll(draft.plan().sites().keySet());
    SecretBindings bindings =
        new SecretBindings(List.copyOf(savedUses), namedIn).plus(boundBefore, draft.plan());
    draft.updateSync(sync -> sync.withSecrets(bindings).withUnapprovedFences(unapproved));
  }

  /** A retired plan remembers which sites may be active, in case its name comes back. */
  private void mergeRetired(PlanState saved, boolean absent) {
    for (Site site : saved.plan().sites().values()) {
      SiteState known = saved.site(site.name());
      if (absent || KeptSites.mayBeActiveOrOwesFence(known)) {
        SiteState remembered =
            SiteState.added(draft.now())
                .withExposure(known.exposure())
                .withDecommission(known.decommission());
        Site definition = draft.plan().sites().getOrDefault(site.name(), site.asKept());
        draft.update(
            state ->
                state
                    .withPlan(state.plan().withSite(definition))
                    .withSite(site.name(), remembered));
      }
    }
  }

  private void merge(PlanState saved, boolean storeMayBeOlder) {
    for (Site site : saved.plan().sites().values()) {
      SiteState known = saved.site(site.name());
      boolean present = draft.plan().sites().containsKey(site.name());
      if (present || restoreDroppedSite(site, known)) {
        mergeSite(site, known);
        // A store that is newer than the backup has no such record because the site answered.
        if (storeMayBeOlder || !present) {
          restoreDecommission(site.name(), known.decommission());
        }
      }
    }
    TimedMark pause = saved.automation().pause();
    if (pause != null && draft.state().automation().pause() == null) {
      draft.updateAutomation(
          automation ->
              automation.withPause(new TimedMark(pause.origin(), draft.now(), pause.length())));
      notes.add("it is paused, as " + pause.origin().who() + " left it");
    }
    draft.updateSync(
        sync ->
            sync.withJudgedMoves(
                Stream.concat(sync.judgedMoves().stream(), saved.sync().judgedMoves().stream())
                    .distinct()
                    .limit(CommittedMoves.REMEMBERED_MOVES)
                    .toList()));
  }

  private void restoreDecommission(SiteName site, @Nullable DecommissionRecord saved) {
    if (saved != null && draft.state().site(site).decommission() == null) {
      DecommissionRecord restored =
          new DecommissionRecord(
              saved.who(), saved.reason(), saved.at(), draft.now(), saved.releasedNetworks());
      draft.updateSite(site, state -> state.withDecommission(restored));
      notes.add(site + " is decommissioned, as " + saved.who() + " declared");
    }
  }

  /**
   * Brings back a site that Git has dropped, if the backup says that it may be active. Returns
   * whether it did.
   */
  private boolean restoreDroppedSite(Site site, SiteState known) {
    if (!KeptSites.mayBeActiveOrOwesFence(known)) {
      // One that was scrapped could never pay a debt, so only an admin can tell.
      notes.add(
          site.name()
              + " is gone from the plan, and is NOT brought back, since the backup has it fenced:"
              + " if it may have run since, commit it again before you recover");
      return false;
    }
    Plan alone = draft.plan().withSites(Map.of(site.name(), site));
    Site rest =
        KeptSites.withoutReusedDevices(
            site, draft.plan(), target -> otherHolder(target.device(), alone).isPresent());
    Optional<String> reused =
        site.targets().stream()
            .filter(target -> !rest.targets().contains(target))
            .map(Target::device)
            .findFirst();
    if (reused.isPresent() && rest.requiredFences().isEmpty() && known.decommission() == null) {
      notes.add(
          "%s may be active, and is NOT brought back, since another site has its device %s now: make sure that it is down"
              .formatted(site.name(), reused.get()));
      return false;
    }

    draft.update(
        state ->
            state
                .withPlan(state.plan().withSite(rest.asKept()))
                .withSite(site.name(), SiteState.added(draft.now())));
    notes.add(site.name() + " may be active, and stays in the plan until it is fenced");
    return true;
  }

  private void mergeSite(Site before, SiteState known) {
    SiteName name = before.name();
    Exposure.Debt debt = known.exposure().debt();
    if (debt != null && !draft.at(name).owesFence()) {
      ledger.restoreDebt(name, origin, debt);
      notes.add(name + " owes a fence");
    }
    for (Target target : before.requiredFences()) {
      Optional<Target> now =
          draft.plan().site(name).requiredFences().stream()
              .filter(each -> each.device().equals(target.device()))
              .findFirst();
      if (now.isEmpty()) {
        notes.add(
            "%s/%s was the device %s, which the plan no longer has"
                .formatted(name, target.name(), target.device()));
      } else if (known.target(target.name()).miswired()) {
        draft.updateTarget(name, now.get().name(), state -> state.withMiswired(true));
        notes.add(name + "/" + now.get().name() + " is wired to the wrong host");
      }
    }
  }

  private Optional<PlanName> otherHolder(String device, Plan saved) {
    return Optional.ofNullable(holders.get(device))
        .filter(plan -> !(plan.sharesDevice(device) && saved.sharesDevice(device)))
        .map(Plan::name)
        .filter(plan -> !plan.equals(draft.name()));
  }
}
