package io.fenceline.engine;

import io.fenceline.core.command.Command;
import io.fenceline.core.command.OperationId;
import io.fenceline.core.command.Reply;
import io.fenceline.core.evacuation.EvacuationStatus;
import io.fenceline.core.plan.PlanName;
import io.fenceline.core.plan.SiteName;
import io.fenceline.core.state.Phase;
import io.fenceline.core.state.PlanState;
import io.fenceline.core.state.Tick;
import io.fenceline.core.view.PlanStatus;
import io.fenceline.engine.api.ClusterStatus;
import io.fenceline.engine.api.Examination;
import io.fenceline.engine.api.Lines;
import io.fenceline.engine.api.NodeApi;
import io.fenceline.engine.api.NodeApi.HistoryPage;
import io.fenceline.engine.api.RepositoryApi;
import io.fenceline.engine.api.RestoreOrder;
import io.fenceline.engine.api.RestoreReport;
import io.fenceline.engine.api.SiteReadings;
import io.fenceline.engine.backup.Backup;
import io.fenceline.engine.backup.Restore;
import io.fenceline.engine.cluster.Election;
import io.fenceline.engine.cluster.FormatGate;
import io.fenceline.engine.cluster.Formats;
import io.fenceline.engine.cluster.Membership;
import io.fenceline.engine.cluster.Reporter;
import io.fenceline.engine.front.CommitApprovals;
import io.fenceline.engine.front.Commits;
import io.fenceline.engine.front.Exams;
import io.fenceline.engine.front.Histories;
import io.fenceline.engine.front.LeaseReader;
import io.fenceline.engine.front.Prompter;
import io.fenceline.engine.front.Requests;
import io.fenceline.engine.front.Surveys;
import io.fenceline.engine.front.Views;
import io.fenceline.engine.leader.Leader;
import io.fenceline.engine.mirror.EvacuationBoard;
import io.fenceline.engine.mirror.Feed;
import io.fenceline.engine.mirror.Mirror;
import io.fenceline.engine.mirror.Roster;
import io.fenceline.engine.mirror.Update;
import io.fenceline.engine.records.Codec;
import io.fenceline.engine.records.Member;
import io.fenceline.engine.records.Report;
import io.fenceline.engine.records.UnreadableRecordException;
import io.fenceline.engine.site.LastKnown;
import io.fenceline.engine.site.Memory;
import io.fenceline.engine.site.SiteDuties;
import io.fenceline.engine.support.Identity;
import io.fenceline.engine.support.Loop;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One node. It does nothing until it is started, and cannot be started twice. */
public final class Node implements NodeApi {
  /** Long enough for a self-fence to climb a level or two. */
  public static final Duration LONGEST_STOP = Duration.ofSeconds(60);

  private static final Logger LOG = LoggerFactory.getLogger(Node.class);

  /** How long a stopping node waits for the changes that it has in flight. */
  private static final Duration DRAIN = Duration.ofSeconds(5);

  private final NodeConfig config;
  private final Ports ports;
  private final Loop loop;

  /** For backups and restores, which must not delay a report or a renewal. */
  private final Loop chores;

  private final Memory memory;
  private final Identity self;
  private final Mirror mirror;
  private final FormatGate store;
  private final Feed feed;
  private final Membership membership;
  private final Reporter reporter;
  private final Election election;
  private final SiteDuties duties;
  private final Views views;
  private final LeaseReader leases;
  private final Requests requests;
  private final Surveys surveys;
  private final Exams exams;
  private final RepositoryApi repository;
  private final LastKnown lastKnown = new LastKnown();
  private final CompletableFuture<Void> ready = new CompletableFuture<>();
  private final CompletableFuture<PlanState> firstActive = new CompletableFuture<>();
  private final CompletableFuture<String> halted = new CompletableFuture<>();
  private final CompletableFuture<Void> stopped = new CompletableFuture<>();
  private @Nullable Leader leader;

  private boolean stopping;

  /** Throws {@link UnreadableRecordException} if the journal cannot be read. */
  public Node(NodeConfig config, Ports world) {
    this.config = config;
    loop = new Loop(world.siteLoop());
    chores = new Loop(world.leaderLoop());
    memory = new Memory(world.journal(), loop, config.name());
    self = new Identity(config.name(), new Member(memory.id(), loop.randomId()));
    mirror = new Mirror(self, memory::waymark, loop.now(), config.reportEvery());
    store = new FormatGate(world.store(), mirror::roster);
    ports =
        new Ports(
            store,
            world.journal(),
            world.devices(),
            world.source(),
            world.siteLoop(),
            world.leaderLoop(),
            world.leaseLoop(),
            world.observer());
    feed = new Feed(store, loop, mirror, this::updated, this::halt);
    membership = new Membership(store, loop, self, this::joined, this::halt);
    reporter = new Reporter(store, loop, self, feed, this::report, this::lostName);
    election = new Election(world.store(), loop, self, mirror);
    duties = new SiteDuties(self, ports, loop, mirror, memory, lastKnown, config.mayLead());
    views = new Views(mirror, loop);
    leases =
        new LeaseReader(store, new Loop(world.leaseLoop()), loop, config.name(), mirror, lastKnown);
    requests = new Requests(store, loop, self, this::outage);
    surveys = new Surveys(store, loop, mirror);
    exams = new Exams(store, loop, mirror, this::outage);
    repository = new Commits(mirror, loop, self, new Prompter(store, chores, config.name()));
  }

  public void start() {
    ports.leaderLoop().execute(Codec::warmUp);
    loop.run(
        () -> {
          duties.start(() -> ready.complete(null));
          loop.when(
              memory.open(),
              done -> membership.join(),
              cause -> halt("the journal cannot be written: " + cause));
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
   * Completes within {@link #LONGEST_STOP}, and at once if there is nothing to wait for.
   */
  public CompletableFuture<Void> stop() {
    loop.run(
        () -> {
          if (!stopping) {
            stopping = true;
            loop.after(LONGEST_STOP, this::shutDown);
            election.resign(
                () ->
                    duties.disarm(
                        () -> {
                          loop.after(DRAIN, this::shutDown);
                          duties.drain(this::shutDown);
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
    return views.cluster(config.name(), ports.store().highlyAvailable(), trouble());
  }

  @Override
  public Optional<PlanStatus> status(PlanName plan) {
    return views.status(plan);
  }

  @Override
  public List<PlanStatus> statuses(@Nullable PlanName after, int limit) {
    return views.statuses(after, limit);
  }

  @Override
  public Stream<Listed> listing(@Nullable PlanName after) {
    return views.listing(after);
  }

  @Override
  public CompletableFuture<HistoryPage> history(PlanName plan, @Nullable Tick before, int ticks) {
    return Histories.read(ports.store(), plan, before, ticks);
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
    EvacuationBoard board = mirror.evacuations();
    return board.find(id).map(head -> board.status(head.value(), changedAfter, revision));
  }

  @Override
  public CompletableFuture<Reply> approveCommit(String commit, String who, String why) {
    return CommitApprovals.approve(ports.store(), commit, who, why);
  }

  @Override
  public CompletableFuture<Optional<SiteReadings>> readings(
      PlanName plan, SiteName site, @Nullable Integer level) {
    return surveys.take(plan, site, level);
  }

  @Override
  public CompletableFuture<Examination> examine(List<PlanName> plans) {
    return exams.hold(plans);
  }

  @Override
  public Lines backup() {
    return new Backup(ports.store(), chores);
  }

  @Override
  public CompletableFuture<RestoreReport> restore(Supplier<Lines> file, RestoreOrder order) {
    return Restore.start(ports.store(), chores, mirror, file, order);
  }

  // The first report says what the journal has and the store lacks, so the store is read first.
  private void joined() {
    feed.reload();
  }

  private void lostName() {
    feed.stop();
    LOG.warn("the store no longer has this process as node {}", config.name());
    membership.join();
  }

  private void updated(Update update) {
    for (PlanName plan : update.plans()) {
      memory.observe(mirror.plan(plan), mirror.roster().storeId());
      mirror.plan(plan).state().filter(state -> !memory.isAhead(plan)).ifPresent(this::saw);
    }

    reporter.start();
    store.logUpgradeAwaited();
    boolean leadChanged = followLeadership();
    if (leader != null) {
      leader.updated(update);
    }
    update.plans().forEach(plan -> duties.sync(mirror.plan(plan)));
    if (leadChanged) {
      duties.syncAll();
    }
    if (update.ownReport()) {
      duties.reported();
    }
    duties.answerSurveys();
    update.replies().forEach(requests::replied);
    if (config.mayLead()) {
      election.consider();
    }
  }

  private void saw(PlanState state) {
    lastKnown.saw(state);
    if (state.phase() == Phase.ACTIVE) {
      firstActive.complete(state);
    }
  }

  /** Returns whether this node has just gained or lost the lead. */
  private boolean followLeadership() {
    Roster roster = mirror.roster();
    boolean leads = self.leads(roster.leader());
    if (leader == null ? !leads : leader.isFor(roster.term())) {
      return false;
    }
    if (leader != null) {
      leader.stop();
    }
    LOG.info(leads ? "node {} leads" : "node {} no longer leads", config.name());
    leader =
        leads ? new Leader(roster.term(), ports, mirror, config.poll(), config.upkeep()) : null;
    if (leader != null) {
      leader.start();
    }
    return true;
  }

  private Report report() {
    Map<PlanName, String> gateProblems = duties.gateProblems();
    return new Report(
        self.incarnation(),
        loop.now(),
        config.mayLead(),
        Codec.FORMAT,
        memory.aheadOfStore(),
        duties.checksLate(),
        leader == null ? Map.of() : leader.halted(),
        requests.awaited(),
        ports.devices().drivers().orElse(null),
        config.reportEvery().equals(Report.INTERVAL) ? null : config.reportEvery(),
        ports.devices().machine().orElse(null),
        gateProblems.isEmpty() ? null : gateProblems);
  }

  private Optional<String> outage() {
    return mirror.roster().hearing().isCurrent(loop.now())
        ? Formats.upgradeAwaited(mirror.roster())
        : Optional.of(
            "node "
                + config.name()
                + " cannot reach the store"
                + trouble().map(cause -> ": " + cause).orElse(""));
  }

  private Optional<String> trouble() {
    return membership.trouble().or(reporter::trouble);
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
    chores.shut();
    leases.shut();
    stopped.complete(null);
  }
}
