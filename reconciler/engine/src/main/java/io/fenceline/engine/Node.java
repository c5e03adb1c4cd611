package io.fenceline.engine;

import io.fenceline.core.evacuation.EvacuationStatus;
import io.fenceline.core.planchange.PlanVersions;
import io.fenceline.core.status.PlanStatus;
import io.fenceline.engine.access.ClusterTokens;
import io.fenceline.engine.agent.NodeAgent;
import io.fenceline.engine.api.BackupLines;
import io.fenceline.engine.api.ClusterStatus;
import io.fenceline.engine.api.CredentialApi;
import io.fenceline.engine.api.DiagnosisResults;
import io.fenceline.engine.api.NodeApi;
import io.fenceline.engine.api.NodeApi.HistoryPage;
import io.fenceline.engine.api.RepositoryApi;
import io.fenceline.engine.api.RestoreOptions;
import io.fenceline.engine.api.RestoreReport;
import io.fenceline.engine.api.SiteReadings;
import io.fenceline.engine.backup.BackupWriter;
import io.fenceline.engine.backup.RestoreRun;
import io.fenceline.engine.cluster.Election;
import io.fenceline.engine.cluster.FormatUpgrade;
import io.fenceline.engine.cluster.HeartbeatSender;
import io.fenceline.engine.cluster.Membership;
import io.fenceline.engine.cluster.StoreSpaceMonitor;
import io.fenceline.engine.journal.JournalMonitor;
import io.fenceline.engine.journal.NodeJournal;
import io.fenceline.engine.leader.Leader;
import io.fenceline.engine.lease.LastKnownLeases;
import io.fenceline.engine.lease.LeaseReader;
import io.fenceline.engine.mirror.ClusterMembers;
import io.fenceline.engine.mirror.EvacuationRecords;
import io.fenceline.engine.mirror.Mirror;
import io.fenceline.engine.mirror.MirrorFeed;
import io.fenceline.engine.mirror.MirrorUpdate;
import io.fenceline.engine.nodequery.NodeQueries;
import io.fenceline.engine.port.Ports;
import io.fenceline.engine.port.Store;
import io.fenceline.engine.request.CommitApprovals;
import io.fenceline.engine.request.CommitStatusReader;
import io.fenceline.engine.request.GitRefreshTrigger;
import io.fenceline.engine.request.HistoryReader;
import io.fenceline.engine.request.RequestSubmitter;
import io.fenceline.engine.request.StatusReader;
import io.fenceline.engine.store.Heartbeat;
import io.fenceline.engine.store.MemberRecord;
import io.fenceline.engine.store.RecordCodec;
import io.fenceline.engine.store.UnreadableRecordException;
import io.fenceline.engine.support.Loop;
import io.fenceline.engine.support.NodeIdentity;
import io.fenceline.model.command.Command;
import io.fenceline.model.command.OperationId;
import io.fenceline.model.command.Reply;
import io.fenceline.model.plan.PlanName;
import io.fenceline.model.plan.SiteName;
import io.fenceline.model.state.Phase;
import io.fenceline.model.state.PlanState;
import io.fenceline.model.state.Tick;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One Fenceline node. It joins the cluster, mirrors the store and sends heartbeats. It runs a
 * {@link NodeAgent} for its devices, and a {@link Leader} while it leads. {@link #updated} is where
 * each change in the store reaches those parts. It does nothing until it is started, and cannot be
 * started twice.
 */
public final class Node implements NodeApi {
  /** Long enough for a self-fence to try a level or two. */
  public static final Duration STOP_TIMEOUT = Duration.ofSeconds(60);

  private static final Logger LOG = LoggerFactory.getLogger(Node.class);

  /** How long a stopping node waits for the changes that it has in flight. */
  private static final Duration DRAIN_TIMEOUT = Duration.ofSeconds(5);

  private final NodeConfig config;
  private final Ports ports;
  private final Loop loop;

  /** For backups and restores, which must not delay a heartbeat or a dead-man renewal. */
  private final Loop backgroundLoop;

  private final NodeJournal nodeJournal;
  private final JournalMonitor journalMonitor;
  private final StoreSpaceMonitor storeSpace;
  private final NodeIdentity self;
  private final Mirror mirror;
  private final FormatUpgrade upgrade;
  private final MirrorFeed feed;
  private final Membership membership;
  private final HeartbeatSender heartbeats;
  private final Election election;
  private final NodeAgent agent;
  private final StatusReader statusReader;
  private final LeaseReader leases;
  private final RequestSubmitter requests;
  private final NodeQueries queries;
  private final ClusterTokens tokens;

  private final RepositoryApi repository;
  private final LastKnownLeases lastKnownLeases = new LastKnownLeases();
  private final CompletableFuture<Void> ready = new CompletableFuture<>();
  private final CompletableFuture<PlanState> firstActive = new CompletableFuture<>();
  private final CompletableFuture<String> halted = new CompletableFuture<>();
  private final CompletableFuture<Void> stopped = new CompletableFuture<>();
  private @Nullable Leader leader;

  private boolean stopping;

  /** Throws {@link UnreadableRecordException} if the journal cannot be read. */
  public Node(NodeConfig config, Ports ports) {
    this.config = config;
    this.ports = ports;
    loop = new Loop(ports.siteLoop());
    backgroundLoop = new Loop(ports.leaderLoop());
    nodeJournal = new NodeJournal(ports.journal(), loop, config.name());
    journalMonitor = new JournalMonitor(ports.journal(), nodeJournal::retryFailedWrites);
    self = new NodeIdentity(config.name(), new MemberRecord(nodeJournal.id(), loop.randomId()));
    mirror = new Mirror(self, nodeJournal::highWaterMark, loop.now(), config.heartbeatInterval());
    Store store = ports.store();
    storeSpace = new StoreSpaceMonitor(store, config.housekeeping());
    agent =
        new NodeAgent(self, ports, loop, mirror, nodeJournal, lastKnownLeases, config.mayLead());
    upgrade =
        new FormatUpgrade(store, loop, mirror, this::updated, agent::storeReachedDuringUpgrade);
    feed = new MirrorFeed(store, loop, mirror, upgrade::updated, this::halt);

    membership = new Membership(store, loop, self, this::joined, this::halt);
    heartbeats = new HeartbeatSender(store, loop, self, feed, this::heartbeat, this::lostName);
    election = new Election(store, loop, self, mirror);
    statusReader = new StatusReader(mirror, loop);
    leases =
        new LeaseReader(
            store, new Loop(ports.leaseLoop()), loop, config.name(), mirror, lastKnownLeases);
    requests = new RequestSubmitter(store, loop, self, this::outage);
    queries = new NodeQueries(store, loop, mirror, this::outage);
    tokens = new ClusterTokens(ports, loop, config.name(), mirror, this::outage);
    repository =
        new CommitStatusReader(
            mirror, loop, self, new GitRefreshTrigger(store, backgroundLoop, config.name()));
  }

  public void start() {
    ports.leaderLoop().execute(RecordCodec::warmUp);
    loop.run(
        () -> {
          agent.start(() -> ready.complete(null));
          // With a full disk it joins too: it can still fence, and its heartbeat names the problem.
          loop.when(nodeJournal.open(), done -> membership.join(), cause -> membership.join());
        });
  }

  /**
   * Completes once the node has tried to raise each shield in its journal, and has finished any
   * interrupted fence of its own site. Without the store it gives up on the second after a while.
   */
  public CompletableFuture<Void> ready() {
    return ready.copy();
  }

  /** Completes with the first state in which the node finds a plan active. */
  public CompletableFuture<PlanState> firstActivePlan() {
    return firstActive.copy();
  }

  /** Completes, with the reason, if the node has stopped by itself and its process must end. */
  public CompletableFuture<String> halted() {
    return halted.copy();
  }

  /**
   * Gives up the lead, disarms self-fencing or else fences, and lets changes in flight end.
   * Completes within {@link #STOP_TIMEOUT}, and at once if there is nothing to wait for.
   */
  public CompletableFuture<Void> stop() {
    loop.run(
        () -> {
          if (!stopping) {
            stopping = true;
            loop.after(STOP_TIMEOUT, this::shutDown);
            election.resign(
                () ->
                    agent.disarm(
                        () -> {
                          loop.after(DRAIN_TIMEOUT, this::shutDown);
                          agent.drain(this::shutDown);
                        }));
          }
        });
    return stopped.copy();
  }

  public RepositoryApi repository() {
    return repository;
  }

  @Override
  public ClusterStatus cluster() {
    return statusReader.cluster(
        config.name(),
        ports.store().highlyAvailable(),
        storeError(),
        storeSpace.space(),
        upgrade.waitsFor());
  }

  @Override
  public Optional<PlanStatus> status(PlanName plan) {
    return statusReader.status(plan);
  }

  @Override
  public Optional<PlanVersions> versions(PlanName plan) {
    return statusReader.versions(plan);
  }

  @Override
  public List<PlanStatus> statuses(@Nullable PlanName after, int limit) {
    return statusReader.statuses(after, limit);
  }

  @Override
  public Stream<ListedPlan> listing(@Nullable PlanName after) {
    return statusReader.listing(after);
  }

  @Override
  public CompletableFuture<HistoryPage> history(PlanName plan, @Nullable Tick before, int ticks) {
    return HistoryReader.read(ports.store(), plan, before, ticks);
  }

  @Override
  public CompletableFuture<LeaseAnswer> lease(PlanName plan, SiteName site) {
    return leases.lease(plan, site);
  }

  @Override
  public CompletableFuture<LeaseAnswer> leaseOrLast(PlanName plan, SiteName site) {
    return leases.leaseOrLast(plan, site);
  }

  @Override
  public CompletableFuture<Reply> submit(
      PlanName plan, Command command, String who, String why, String tag) {
    return requests.submit(plan, command, who, why, tag);
  }

  @Override
  public List<EvacuationStatus> evacuations() {
    return mirror.evacuations().summaries(mirror.revision());
  }

  @Override
  public Optional<EvacuationStatus> evacuation(OperationId id, long changedAfter) {
    long revision = mirror.revision();
    EvacuationRecords board = mirror.evacuations();
    return board.find(id).map(head -> board.status(head.value(), changedAfter, revision));
  }

  @Override
  public CompletableFuture<Reply> approveCommit(String commit, String who, String why) {
    return CommitApprovals.approve(ports.store(), commit, who, why);
  }

  @Override
  public CompletableFuture<Optional<SiteReadings>> readings(
      PlanName plan, SiteName site, @Nullable Integer level) {
    return queries.read(plan, site, level);
  }

  @Override
  public CompletableFuture<DiagnosisResults> diagnose(List<PlanName> plans) {
    return queries.diagnose(plans);
  }

  @Override
  public CredentialApi credentials() {
    return tokens;
  }

  @Override
  public BackupLines backup() {
    return new BackupWriter(ports.store(), backgroundLoop);
  }

  @Override
  public CompletableFuture<RestoreReport> restore(
      Supplier<BackupLines> file, RestoreOptions options) {
    return RestoreRun.start(ports.store(), backgroundLoop, mirror, tokens, file, options);
  }

  // The store is read before the first heartbeat, which must say what the store has lost.
  private void joined() {
    feed.reload();
  }

  private void lostName() {
    feed.stop();
    LOG.warn("this process is no longer registered in the store as node {}", config.name());
    membership.join();
  }

  private void updated(MirrorUpdate update) {
    tokens.sync();
    for (PlanName plan : update.plans()) {
      nodeJournal.observe(mirror.plan(plan), mirror.members().storeId());
      nodeJournal.trustedState(mirror.plan(plan)).ifPresent(this::observeState);
    }

    heartbeats.start();

    boolean leadChanged = followLeadership();
    if (leader != null) {
      leader.updated(update);
    }
    update.plans().forEach(plan -> agent.sync(mirror.plan(plan)));
    if (leadChanged) {
      agent.syncAll();
    }
    if (update.ownHeartbeat()) {
      agent.heartbeatConfirmed();
    }
    agent.answerQueries();
    update.replies().forEach(requests::replied);
    if (config.mayLead()) {
      election.takeLeadIfFree();
    }
  }

  private void observeState(PlanState state) {
    lastKnownLeases.observe(state);
    if (state.phase() == Phase.ACTIVE) {
      firstActive.complete(state);
    }
  }

  /** Starts or stops the leader to match the mirror. Returns whether the term has changed here. */
  private boolean followLeadership() {
    ClusterMembers members = mirror.members();
    boolean leads = self.leads(members.leader());
    if (leader == null ? !leads : leader.isFor(members.termGuard())) {
      return false;
    }
    if (leader != null) {
      leader.stop();
    }
    LOG.info(leads ? "node {} is the leader" : "node {} is no longer the leader", config.name());
    leader =
        leads
            ? new Leader(
                members.termGuard(), ports, mirror, config.gitPollInterval(), config.housekeeping())
            : null;
    if (leader != null) {
      leader.start();
    }
    return true;
  }

  private Heartbeat heartbeat() {
    storeSpace.poll(loop.now(), mirror.revision());
    Map<PlanName, String> gateProblems = agent.gateProblems();
    Set<PlanName> relaxed = ports.devices().relaxedLocally();
    return new Heartbeat(
        self.incarnation(),
        loop.now(),
        config.mayLead(),
        RecordCodec.FORMAT,
        nodeJournal.aheadOfStore(),
        agent.readinessChecksLateBy(),
        leader == null ? Map.of() : leader.halted(),
        requests.awaited(),
        ports.devices().drivers().orElse(null),
        config.heartbeatInterval().equals(Heartbeat.INTERVAL) ? null : config.heartbeatInterval(),
        ports.devices().machine().orElse(null),
        gateProblems.isEmpty() ? null : gateProblems,
        journalMonitor.poll(loop.now()),
        relaxed.isEmpty() ? null : relaxed,
        ports.source().heapMib().orElse(null));
  }

  /** Why this node cannot use the store now, if that is so. */
  private Optional<String> outage() {
    if (upgrade.reasonToWait().isPresent()) {
      return upgrade.reasonToWait();
    }
    return mirror.members().connectivity().isCurrent(loop.now())
        ? Optional.empty()
        : Optional.of(
            "node "
                + config.name()
                + " cannot reach the store"
                + storeError().map(cause -> ": " + cause).orElse(""));
  }

  private Optional<String> storeError() {
    return membership.lastFailure().or(heartbeats::lastFailure).or(upgrade::reasonToWait);
  }

  private void halt(String reason) {
    shutDown();
    halted.complete(reason);
  }

  private void shutDown() {
    feed.stop();
    if (leader != null) {
      leader.stop();
    }
    loop.shut();
    backgroundLoop.shut();
    leases.shut();
    stopped.complete(null);
  }
}
