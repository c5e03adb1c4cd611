package io.fenceline.core.replication;

import io.fenceline.driver.Ability;
import io.fenceline.driver.FenceState;
import io.fenceline.driver.Readiness;
import io.fenceline.kernel.Draft;
import io.fenceline.kernel.LastWriter;
import io.fenceline.kernel.PlanContext;
import io.fenceline.kernel.RequiredStandbys;
import io.fenceline.kernel.Rule;
import io.fenceline.kernel.SiteEvidence;
import io.fenceline.model.command.Command;
import io.fenceline.model.plan.SiteName;
import io.fenceline.model.state.CommitReport;
import io.fenceline.model.state.HistoryEntry.Event;
import io.fenceline.model.state.ReplicationState;
import io.fenceline.model.state.SiteTask;
import io.fenceline.model.state.TargetState;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The leader's half of the protocol: it keeps the in-sync set and the required sites. */
public final class InSyncRule implements Rule {
  @Override
  public void apply(Draft draft) {
    ReplicationState before = draft.state().replication();
    if (!RequiredStandbys.isManaged(draft)) {
      if (before.required() != null) {
        store(
            draft,
            null,
            Set.of(),
            false,
            site -> "Fenceline no longer manages synchronous replication");
      }
      return;
    }
    Optional<CommitReport> report = currentReport(draft);
    Map<SiteName, String> dropped = new TreeMap<>();
    before
        .inSync()
        .forEach(site -> whyItMayLackWrites(draft, site).ifPresent(why -> dropped.put(site, why)));
    Set<SiteName> inSync = new TreeSet<>(before.inSync());
    inSync.removeAll(dropped.keySet());
    Set<SiteName> required = before.required();
    // A report from before a change of settings may be about another database.
    boolean reconfigured =
        required != null && draft.allSites().stream().anyMatch(site -> isReconfigured(draft, site));
    if (dropped.isEmpty()
        && !reconfigured
        && !isRelaxedLocally(draft)
        && report.isPresent()
        && draft.ownerIsServing()) {
      CommitReport seen = report.get();
      seen.holdingAll().stream()
          .filter(site -> draft.plan().sites().containsKey(site) && mayJoin(draft, draft.at(site)))
          .forEach(inSync::add);
      required =
          RequiredStandbys.choose(
              draft,
              draft.state().upstream(),
              site -> seen.keepingUp().contains(site.name()) && mayJoin(draft, site),
              inSync);
      inSync.retainAll(required);
    }
    store(
        draft,
        required,
        inSync,
        reconfigured,
        site -> dropped.getOrDefault(site, whyReleased(draft, site, report)));
  }

  /** The report of a running primary about the present version, if there is one. */
  private static Optional<CommitReport> currentReport(PlanContext context) {
    ReplicationState replication = context.state().replication();
    return replication.reports().values().stream()
        .filter(report -> report.running() && report.version().equals(replication.version()))
        .findFirst();
  }

  /** These also apply while the owner is down, and whichever version a report is about. */
  private static Optional<String> whyItMayLackWrites(PlanContext context, SiteName name) {
    if (!context.plan().sites().containsKey(name)) {
      return Optional.of("it has left the plan");
    }
    if (isRelaxedLocally(context)) {
      return Optional.of("commits were released on the owner's host");
    }
    if (context.state().replication().reports().values().stream()
        .anyMatch(report -> report.lacking().contains(name))) {
      return Optional.of("it has lost writes, or someone changed the owner's setting");
    }
    SiteEvidence site = context.at(name);
    return Stream.concat(Stream.of(site), context.owner().stream())
            .anyMatch(any -> isReconfigured(context, any))
        ? Optional.of("the plan may now mean another database")
        : whyItsDataIsInDoubt(site);
  }

  /** The owner's heartbeat says so before its node has submitted the {@link RelaxCommand}. */
  private static boolean isRelaxedLocally(PlanContext context) {
    return LastWriter.of(context)
        .map(writer -> context.facts().nodes().get(context.plan().site(writer).node()))
        .filter(node -> node.relaxedLocally().contains(context.name()))
        .isPresent();
  }

  /** Whether a site's database has other settings than when the present version was stored. */
  private static boolean isReconfigured(PlanContext context, SiteEvidence site) {
    return databases(site)
        .map(TargetState::configured)
        .anyMatch(
            tick ->
                tick.equals(context.now())
                    || context.state().replication().version().isBefore(tick));
  }

  private static Optional<String> whyItsDataIsInDoubt(SiteEvidence site) {
    SiteTask task = site.state().task();
    if (site.isDecommissioned()) {
      return Optional.of("it is decommissioned");
    } else if (databases(site).anyMatch(TargetState::readsEmpty)
        || (task != null
            && task.command() instanceof Command.ReturnToStandby back
            && back.discardDiverged())) {
      return Optional.of("its data is being replaced");
    } else if (databases(site)
        .anyMatch(
            known ->
                known.reads(FenceState.NOT_FENCED)
                    || wasFound(Readiness.Qualifier.DIVERGED, known))) {
      return Optional.of("it has been a primary");
    } else if (databases(site)
        .anyMatch(known -> wasFound(Readiness.Qualifier.LOST_WRITES, known))) {
      return Optional.of("its data has gone back in time");
    }
    return Optional.empty();
  }

  private static boolean wasFound(Readiness.Qualifier qualifier, TargetState known) {
    return known.latest() != null && known.latest().readiness().qualifier() == qualifier;
  }

  /** A standby that is about to be restarted is released first, so that commits need not wait. */
  private static boolean mayJoin(PlanContext context, SiteEvidence site) {
    return whyItsDataIsInDoubt(site).isEmpty() && !context.state().isRestarting(site.name());
  }

  private static Stream<TargetState> databases(SiteEvidence site) {
    return site.site().workloads(Ability.SYNCHRONOUS_COMMIT).stream().map(site::of);
  }

  private static String whyReleased(
      PlanContext context, SiteName site, Optional<CommitReport> report) {
    if (context.state().isRestarting(site)) {
      return "it is being restarted";
    }
    return report.filter(seen -> seen.keepingUp().contains(site)).isPresent()
        ? "commits wait for another standby instead"
        : "it has stopped confirming commits";
  }

  private static void store(
      Draft draft,
      @Nullable Set<SiteName> required,
      Set<SiteName> inSync,
      boolean reconfigured,
      Function<SiteName, String> whyOut) {
    ReplicationState before = draft.state().replication();
    boolean newVersion =
        reconfigured
            || !Objects.equals(required, before.required())
            || !inSync.containsAll(before.inSync());
    if (!newVersion && inSync.equals(before.inSync())) {
      return;
    }
    ReplicationState after =
        before
            .withRequired(required)
            .withInSync(inSync)
            .withVersion(newVersion ? draft.now() : before.version());
    draft.update(state -> state.withReplication(after));
    for (SiteName site : inSync) {
      if (!before.inSync().contains(site)) {
        draft.note(Event.IN_SYNC, site, site + " is in sync: it holds every acknowledged write");
      }
    }
    for (SiteName site : before.inSync()) {
      if (!inSync.contains(site)) {
        draft.note(
            Event.OUT_OF_SYNC,
            site,
            "%s is no longer in sync, because %s%s"
                .formatted(
                    site,
                    whyOut.apply(site),
                    inSync.isEmpty() ? "; a failover could now lose writes" : ""));
      }
    }
  }
}
