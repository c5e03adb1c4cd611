package io.fenceline.server.http;

import io.fenceline.core.evacuation.EvacuationStatus;
import io.fenceline.core.planchange.PlanVersions;
import io.fenceline.core.status.Lease;
import io.fenceline.core.status.PlanStatus;
import io.fenceline.engine.api.BackupLines;
import io.fenceline.engine.api.ClusterStatus;
import io.fenceline.engine.api.CredentialApi;
import io.fenceline.engine.api.DiagnosisResults;
import io.fenceline.engine.api.NodeApi;
import io.fenceline.engine.api.NodeApi.HistoryPage;
import io.fenceline.engine.api.RestoreOptions;
import io.fenceline.engine.api.RestoreReport;
import io.fenceline.engine.api.SiteReadings;
import io.fenceline.engine.backup.BackupReader;
import io.fenceline.engine.port.StoreUnavailableException;
import io.fenceline.model.command.Command;
import io.fenceline.model.command.OperationId;
import io.fenceline.model.command.Reply;
import io.fenceline.model.plan.Generation;
import io.fenceline.model.plan.NodeName;
import io.fenceline.model.plan.PlanName;
import io.fenceline.model.plan.SiteName;
import io.fenceline.model.state.HistoryEntry;
import io.fenceline.model.state.Phase;
import io.fenceline.model.state.Tick;
import io.fenceline.server.auth.NoClusterTokens;
import io.fenceline.server.metrics.SampleStatuses;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** A node that remembers what it was asked, and answers what the test has set. */
final class RecordingNode implements NodeApi {
  record Submitted(Command command, String who, String why) {}

  final List<Submitted> submitted = new CopyOnWriteArrayList<>();
  volatile Reply reply = Reply.accepted(new OperationId("op-1"), "under way");
  volatile List<String> plans = List.of("erp");
  volatile Map<String, Map<String, String>> labels = Map.of();
  volatile Map<String, PlanStatus> statusOverrides = Map.of();
  volatile String unreadable = "";
  volatile List<HistoryEntry> newestFirst = List.of();
  final List<RestoreOptions> restores = new CopyOnWriteArrayList<>();
  volatile BackupLines backup = BackupLines.of(List.of());
  volatile boolean loaded = true;
  volatile boolean active = true;
  volatile boolean known = true;
  volatile boolean neverReplies;
  volatile List<String> sourceErrors = List.of();
  volatile List<PlanName> retired = List.of();
  volatile List<ClusterStatus.LostPlan> lost = List.of();

  @Override
  public CredentialApi credentials() {
    return new NoClusterTokens();
  }

  @Override
  public ClusterStatus cluster() {
    NodeName self = new NodeName("n1");
    var source = new ClusterStatus.SourceStatus("abc", "abc", sourceErrors, true, false, null);
    return new ClusterStatus(
        self,
        self,
        loaded,
        loaded,
        Duration.ZERO,
        null,
        true,
        plans.size(),
        List.of(),
        1,
        List.of(),
        lost,
        retired,
        null,
        source);
  }

  @Override
  public Optional<PlanStatus> status(PlanName plan) {
    return plans.stream().filter(plan.value()::equals).findAny().map(this::statusOf);
  }

  @Override
  public Optional<PlanVersions> versions(PlanName plan) {
    return Optional.empty();
  }

  @Override
  public List<PlanStatus> statuses(PlanName after, int limit) {
    return plans.stream()
        .filter(name -> after == null || name.compareTo(after.value()) > 0)
        .limit(limit)
        .map(this::statusOf)
        .toList();
  }

  @Override
  public Stream<ListedPlan> listing(PlanName after) {
    return plans.stream()
        .filter(name -> after == null || name.compareTo(after.value()) > 0)
        .map(
            name -> new ListedPlan(new PlanName(name), labels.getOrDefault(name, Map.of()), false));
  }

  @Override
  public CompletableFuture<HistoryPage> history(PlanName plan, Tick before, int ticks) {
    if (plan.value().equals(unreadable)) {
      return CompletableFuture.failedFuture(new StoreUnavailableException("no answer"));
    }
    List<Tick> earlier =
        newestFirst.stream()
            .map(HistoryEntry::tick)
            .distinct()
            .filter(tick -> before == null || tick.isBefore(before))
            .toList();
    List<Tick> page = earlier.stream().limit(ticks).toList();
    return CompletableFuture.completedFuture(
        new HistoryPage(
            newestFirst.stream().filter(entry -> page.contains(entry.tick())).toList(),
            earlier.size() > ticks ? page.get(ticks - 1) : null));
  }

  @Override
  public CompletableFuture<LeaseAnswer> lease(PlanName plan, SiteName site) {
    Lease lease =
        known ? held(plan, site) : Lease.unknown(plan, site, cluster().node(), "no store");
    return CompletableFuture.completedFuture(new LeaseAnswer(lease, false));
  }

  private Lease held(PlanName plan, SiteName site) {
    NodeName self = cluster().node();
    return new Lease(
        plan, site, true, active, site, new Generation(3), Phase.ACTIVE, self, "", false);
  }

  @Override
  public CompletableFuture<Reply> submit(
      PlanName plan, Command command, String who, String why, String tag) {
    submitted.add(new Submitted(command, who, why));
    return neverReplies ? new CompletableFuture<>() : CompletableFuture.completedFuture(reply);
  }

  @Override
  public CompletableFuture<Reply> approveCommit(String commit, String who, String why) {
    return submit(new PlanName(""), new Command.Approve(commit), who, why);
  }

  @Override
  public CompletableFuture<DiagnosisResults> diagnose(List<PlanName> names) {
    return CompletableFuture.completedFuture(
        new DiagnosisResults(null, List.of(), null, Map.of(), List.of(), null));
  }

  @Override
  public CompletableFuture<Optional<SiteReadings>> readings(
      PlanName plan, SiteName site, Integer level) {
    return CompletableFuture.completedFuture(
        Optional.of(new SiteReadings(plan, site, List.of()))
            .filter(any -> plans.contains(plan.value())));
  }

  @Override
  public List<EvacuationStatus> evacuations() {
    return List.of();
  }

  @Override
  public Optional<EvacuationStatus> evacuation(OperationId id, long changedAfter) {
    return Optional.empty();
  }

  @Override
  public BackupLines backup() {
    return backup;
  }

  @Override
  public CompletableFuture<RestoreReport> restore(
      Supplier<BackupLines> file, RestoreOptions order) {
    return file.get()
        .all()
        .thenApply(
            lines -> {
              BackupReader reader = new BackupReader();
              lines.forEach(reader::read);
              Instant taken = reader.finish().header().taken();
              restores.add(order);
              return new RestoreReport(
                  RestoreReport.Outcome.RESTORED, "", taken, null, false, 0, List.of());
            });
  }

  private PlanStatus statusOf(String name) {
    return statusOverrides.getOrDefault(name, SampleStatuses.plan(name, Phase.ACTIVE));
  }

  @Override
  public CompletableFuture<LeaseAnswer> leaseOrLast(PlanName plan, SiteName site) {
    Lease lease = known ? held(plan, site) : held(plan, site).asStale("no store");
    return CompletableFuture.completedFuture(new LeaseAnswer(lease, false));
  }
}
