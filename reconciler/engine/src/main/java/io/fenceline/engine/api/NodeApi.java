package io.fenceline.engine.api;

import io.fenceline.core.evacuation.EvacuationStatus;
import io.fenceline.core.planchange.PlanVersions;
import io.fenceline.core.status.Lease;
import io.fenceline.core.status.PlanStatus;
import io.fenceline.engine.port.StoreUnavailableException;
import io.fenceline.engine.store.StoreKeys;
import io.fenceline.model.command.Command;
import io.fenceline.model.command.OperationId;
import io.fenceline.model.command.Reply;
import io.fenceline.model.plan.PlanName;
import io.fenceline.model.plan.SiteName;
import io.fenceline.model.state.HistoryEntry;
import io.fenceline.model.state.Tick;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The questions and commands that any node answers. Every future completes within a bounded time;
 * without the store or a leader it fails with {@link StoreUnavailableException}.
 */
public interface NodeApi {
  /** From the mirror, so it may be old: see {@link ClusterStatus#quorum}. */
  ClusterStatus cluster();

  /** From the mirror. Empty also before {@link ClusterStatus#loaded}. */
  Optional<PlanStatus> status(PlanName plan);

  /** From the mirror: the plan in force, and the accepted commit's version of it. */
  Optional<PlanVersions> versions(PlanName plan);

  /** From the mirror, in name order, starting after a name. Retired plans are left out. */
  List<PlanStatus> statuses(@Nullable PlanName after, int limit);

  /**
   * From the mirror, in name order: the names and labels of the plans after a name. The stream is
   * lazy, and much cheaper than their statuses.
   */
  Stream<ListedPlan> listing(@Nullable PlanName after);

  /**
   * The newest entries first.
   *
   * @param before only entries of earlier ticks; null for the newest
   * @param ticks how many ticks' entries at the most
   */
  CompletableFuture<HistoryPage> history(PlanName plan, @Nullable Tick before, int ticks);

  /** Rests on a linearizable read that begins after this call. The future never fails. */
  CompletableFuture<LeaseAnswer> lease(PlanName plan, SiteName site);

  /**
   * As {@link #lease}, but where that would not know, repeats the last answer, marked stale, unless
   * this node has begun to self-fence the site since.
   */
  CompletableFuture<LeaseAnswer> leaseOrLast(PlanName plan, SiteName site);

  /** Hands a command to the leader, and waits up to 15 seconds for its reply. */
  CompletableFuture<Reply> submit(
      PlanName plan, Command command, String who, String why, String tag);

  /** With no tag. */
  default CompletableFuture<Reply> submit(PlanName plan, Command command, String who, String why) {
    return submit(plan, command, who, why, "");
  }

  /** As {@link #submit}, for a command that begins or cancels an evacuation. */
  default CompletableFuture<Reply> submitEvacuation(
      Command command, String who, String why, String tag) {
    return submit(StoreKeys.EVACUATION_QUEUE, command, who, why, tag);
  }

  /** From the mirror, the newest first, without their plans. */
  List<EvacuationStatus> evacuations();

  /** From the mirror, with the plans that changed after a revision; with all of them for 0. */
  Optional<EvacuationStatus> evacuation(OperationId id, long changedAfter);

  /** Accepts the commit that waits for an admin. */
  CompletableFuture<Reply> approveCommit(String commit, String who, String why);

  /**
   * Has a site's targets, or those of one level, read by every node that may have to operate them.
   * It changes no plan's state. Empty if there is no such plan, site or level.
   */
  CompletableFuture<Optional<SiteReadings>> readings(
      PlanName plan, SiteName site, @Nullable Integer level);

  /**
   * Gathers what the doctor needs: the store's members, and a diagnosis of the first few plans'
   * targets from every node that may have to operate them. It changes nothing, and answers without
   * quorum too.
   */
  CompletableFuture<DiagnosisResults> diagnose(List<PlanName> plans);

  /** The tokens, and the expiry of certificates. */
  CredentialApi credentials();

  /** A backup, read from the store as its lines are asked for. */
  BackupLines backup();

  /**
   * Merges a backup into the store, and freezes every plan. It takes as long as the backup's size
   * needs, and opens the file twice. A file that cannot be trusted fails it with {@link
   * BadBackupException} before anything changes. Running it again finishes one that failed.
   */
  CompletableFuture<RestoreReport> restore(Supplier<BackupLines> file, RestoreOptions options);

  /** A plan's name and labels. */
  record ListedPlan(PlanName name, Map<String, String> labels, boolean retired) {}

  /** A lease, and whether its plan and site exist, as far as the node could tell. */
  record LeaseAnswer(Lease lease, boolean missing) {}

  /** Part of a history, and the {@code before} that continues it. */
  record HistoryPage(List<HistoryEntry> items, @Nullable Tick next) {}
}
