package io.fenceline.engine.mirror;

import io.fenceline.engine.port.Store;
import io.fenceline.engine.store.HashedPlan;
import io.fenceline.engine.store.LeaderRecord;
import io.fenceline.engine.store.RecordCodec;
import io.fenceline.engine.store.SourceRecord;
import io.fenceline.engine.store.StoreKeys;
import io.fenceline.engine.store.StoreRecord;
import io.fenceline.engine.store.Stored;
import io.fenceline.engine.store.UnreadableRecordException;
import io.fenceline.engine.support.Loop;
import io.fenceline.engine.support.NodeIdentity;
import io.fenceline.kernel.Facts;
import io.fenceline.kernel.OtherDeviceUsers;
import io.fenceline.model.call.OpenCall;
import io.fenceline.model.command.OperationId;
import io.fenceline.model.command.Reply;
import io.fenceline.model.plan.Generation;
import io.fenceline.model.plan.Plan;
import io.fenceline.model.plan.PlanName;
import io.fenceline.model.state.HighWaterMark;
import io.fenceline.model.state.PlanState;
import io.fenceline.model.state.Tick;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A node's decoded copy of every key under {@code live/}. {@link MirrorFeed} applies the store's
 * changes to it, and the leader, the node's agent and the API read from it. It also assembles the
 * {@link Facts} that a decision needs.
 */
public final class Mirror {
  private final NodeIdentity self;
  private final Function<PlanName, Optional<HighWaterMark>> journal;
  private final PlanTable plans = new PlanTable();
  private final Map<String, Store.Entry> blobs = new ConcurrentSkipListMap<>();
  private final Map<String, Seen<Reply>> replies = new ConcurrentSkipListMap<>();
  private final NodeQueryIndex queries = new NodeQueryIndex();
  private final CredentialIndex credentials = new CredentialIndex();
  private final EvacuationRecords evacuations = new EvacuationRecords();
  private final DeviceIndex devices = new DeviceIndex();
  private final SecretIndex secrets = new SecretIndex();
  private final SharedDeviceIndex shared = new SharedDeviceIndex();
  private volatile ClusterMembers members;
  private volatile DesiredPlans desiredPlans = DesiredPlans.NONE;
  private volatile long revision;
  private volatile long lastGitRefreshRevision;
  private volatile Scan lastScan = new Scan(0, Duration.ZERO);
  private List<Object> lastDecisionInputs = List.of();

  /**
   * The last time that the whole store was read. A record that the scan found may be of any age,
   * since the store may have been restored from a snapshot. A record with a later revision was seen
   * as it was written.
   */
  public record Scan(long revision, Duration at) {}

  /**
   * The {@code journal} function tells how far this node has seen a plan get. Any thread may call
   * it.
   */
  public Mirror(
      NodeIdentity self,
      Function<PlanName, Optional<HighWaterMark>> journal,
      Duration now,
      Duration heartbeatInterval) {
    this.journal = journal;
    this.self = self;
    this.members = ClusterMembers.startingAt(now, heartbeatInterval);
  }

  public boolean isLoaded() {
    return revision > 0;
  }

  /** The newest revision that it has seen. */
  public long revision() {
    return revision;
  }

  /** The revision at which a node last asked for the repository to be read. */
  public long lastGitRefreshRevision() {
    return lastGitRefreshRevision;
  }

  public Scan lastScan() {
    return lastScan;
  }

  void scanned(Scan scan) {
    lastScan = scan;
  }

  public ClusterMembers members() {
    return members;
  }

  public DesiredPlans desiredPlans() {
    return desiredPlans;
  }

  public PlanEntry plan(PlanName name) {
    return plans.get(name);
  }

  public PlanTable plans() {
    return plans;
  }

  /** In name order. */
  public Collection<PlanEntry> plansAfter(@Nullable PlanName name) {
    return plans.after(name);
  }

  /**
   * The plans that are not retired: first as the accepted commit has them, then as they are in
   * force.
   */
  public Stream<Plan> definitions() {
    return Stream.concat(
            desiredPlans.plans().values().stream().map(HashedPlan::plan), plansInForce())
        .filter(plan -> !plan.retired());
  }

  /** In name order, without the retired ones. */
  public Stream<Plan> plansInForce() {
    return plans.after(null).stream().flatMap(entry -> PlanTable.inForce(entry).stream());
  }

  /** Why nothing is being decided for a plan, if that is so. */
  public Optional<String> haltReason(PlanEntry entry) {
    return entry.fault().or(() -> members.haltReason(entry.name()));
  }

  /** By hash. */
  public Map<String, Store.Entry> blobs() {
    return Collections.unmodifiableMap(blobs);
  }

  public Collection<Seen<Reply>> replies() {
    return Collections.unmodifiableCollection(replies.values());
  }

  public EvacuationRecords evacuations() {
    return evacuations;
  }

  public CredentialIndex credentials() {
    return credentials;
  }

  public NodeQueryIndex queries() {
    return queries;
  }

  /** What a decision about a plan rests on, besides its state. */
  public Facts facts(PlanEntry entry, Loop clock) {
    return facts(entry, desiredPlans.desired(entry.name()), clock);
  }

  /** The shared power devices of a plan, in force or in Git, by device. */
  public Map<String, SharedDeviceView> sharedDevices(
      PlanEntry entry, Facts.@Nullable Desired desired) {
    Map<String, SharedDeviceView> views = new TreeMap<>();
    currentAndDesired(entry, desired)
        .flatMap(SharedDeviceIndex::sharedFences)
        .forEach(target -> views.computeIfAbsent(target.device(), shared::view));
    return views;
  }

  private static Stream<Plan> currentAndDesired(PlanEntry entry, Facts.@Nullable Desired desired) {
    return Stream.concat(
        entry.state().map(PlanState::plan).stream(),
        Stream.ofNullable(desired == null ? null : desired.plan()));
  }

  /** The facts for a preview, in which Git has another version of the plan. */
  public Facts facts(PlanEntry entry, Facts.@Nullable Desired desired, Loop clock) {
    return facts(entry, desired, sharedDevices(entry, desired), clock);
  }

  /**
   * The facts for a real decision, from the same views of the shared devices that will guard its
   * commit.
   */
  public Facts facts(
      PlanEntry entry,
      Facts.@Nullable Desired desired,
      Map<String, SharedDeviceView> views,
      Loop clock) {
    Map<String, OtherDeviceUsers> deviceUsers = new TreeMap<>();
    if (!views.isEmpty()) {
      currentAndDesired(entry, desired)
          .forEach(plan -> shared.deviceUsers(plan, views).forEach(deviceUsers::putIfAbsent));
    }
    // Read before the clock, or a heartbeat that arrives in between would have a negative age.
    ClusterMembers nodes = members;
    Duration now = clock.now();
    LeaderRecord leader = nodes.leader();
    HighWaterMark lost = highestLostMark(entry, nodes.storeId());
    Map<Tick, Duration> ages = new HashMap<>();
    entry.timers().forEach((tick, seen) -> ages.put(tick, now.minus(seen)));
    return new Facts(
        leader == null ? null : leader.node(),
        nodes.nodes(now),
        entry.calls().values().stream()
            .map(call -> new OpenCall(call.value(), now.minus(call.at())))
            .toList(),
        ages,
        desired,
        nodes.connectivity().steadyFor(now),
        nodes.connectivity().lastOutage(),
        lost.generation(),
        lost.tick(),
        taken(entry, desired),
        deviceUsers,
        entry.arming(),
        clock.wallClock(),
        now);
  }

  private Map<String, PlanName> taken(PlanEntry entry, Facts.@Nullable Desired desired) {
    Plan wanted = desired == null ? null : desired.plan();
    if (desired == null || wanted == null) {
      return devices.inherited(entry);
    }
    Map<String, PlanName> taken =
        new TreeMap<>(wanted.retired() ? devices.inherited(entry) : devices.taken(entry, wanted));
    taken.putAll(devices.reused(entry, wanted, desiredPlans));
    Optional<PlanName> neverRead =
        plans.unreadable().stream().filter(name -> plan(name).stored() == null).findFirst();
    taken.putAll(secrets.taken(entry, wanted, desired.commit(), neverRead));
    return taken;
  }

  /**
   * How far this node's journal has seen a plan get, and likewise for each node that says the store
   * is behind it.
   */
  public List<HighWaterMark> highWaterMarks(PlanName plan) {
    List<HighWaterMark> marks = new ArrayList<>(members.remembered(plan));
    journal.apply(plan).ifPresent(marks::add);
    return marks;
  }

  // An entry that is only out of date also counts as behind. That does no harm, because a decision
  // on it fails its guard.
  private HighWaterMark highestLostMark(PlanEntry entry, String storeId) {
    HighWaterMark lost = new HighWaterMark(storeId, Generation.NONE, Tick.ZERO);
    for (HighWaterMark mark : highWaterMarks(entry.name())) {
      if (mark.isAheadOf(entry.state().orElse(null), storeId)) {
        lost =
            new HighWaterMark(
                storeId, lost.generation().max(mark.generation()), lost.tick().max(mark.tick()));
      }
    }
    return lost;
  }

  /**
   * Applies one or more whole revisions. A damaged record of a plan halts only that plan. Any other
   * damaged record throws {@link UnreadableRecordException}, which halts the node.
   */
  MirrorUpdate apply(List<Store.Change> changes, long upTo, Duration now) {
    List<Store.Change> ofPlans = new ArrayList<>();
    Map<OperationId, Reply> answered = new LinkedHashMap<>();
    List<Store.Change> ofEvacuations = new ArrayList<>();
    ClusterMembers nodes = members;
    Store.Change source = null;
    List<Store.Change> ofDevices = new ArrayList<>();
    long earlierGitRefresh = lastGitRefreshRevision;
    for (Store.Change change : changes) {
      String key = change.key();
      if (StoreKeys.isPlanKey(key)) {
        ofPlans.add(change);
      } else if (key.startsWith(StoreKeys.HEARTBEATS)) {
        nodes = nodes.afterHeartbeat(change, self, now);
      } else if (key.equals(StoreKeys.LEADER)) {
        nodes = nodes.afterLeaderChange(change);
      } else if (key.equals(StoreKeys.STORE)) {
        nodes = nodes.withStore(decode(change, StoreRecord.class));
      } else if (key.equals(StoreKeys.SOURCE)) {
        source = change;
      } else if (NodeQueryIndex.covers(key)) {
        queries.apply(change, now);
      } else if (CredentialIndex.covers(key)) {
        credentials.apply(change);
      } else if (key.startsWith(StoreKeys.DEVICES)) {
        ofDevices.add(change);
      } else if (StoreKeys.isEvacuationKey(key)) {
        ofEvacuations.add(change);
      } else if (key.equals(StoreKeys.GIT_REFRESH)) {
        lastGitRefreshRevision = change.revision();
      } else if (key.startsWith(StoreKeys.BLOBS)) {
        blobs.compute(StoreKeys.lastSegment(key), (hash, old) -> change.entry());
      } else if (key.startsWith(StoreKeys.REPLIES)) {
        Stored<Reply> reply = decode(change, Reply.class);
        replies.compute(key, (same, old) -> reply == null ? null : new Seen<>(reply, now));
        Optional.ofNullable(reply)
            .ifPresent(
                found -> answered.put(new OperationId(StoreKeys.lastSegment(key)), found.value()));
      }
    }
    // Heartbeats are published first. A reader on another thread who finds a revoke then also finds
    // every heartbeat before it, from which a backed failover counts its wait.
    boolean ownHeartbeat =
        !Objects.equals(members.connectivity().currentAsOf(), nodes.connectivity().currentAsOf());
    members = nodes.withConnectivity(members.connectivity());
    DesiredPlans earlier = desiredPlans;
    if (source != null) {
      desiredPlans = desiredPlans.after(decode(source, SourceRecord.class), blobs);
    }
    boolean everyPlan =
        (earlier.source().accepted() == null) != (desiredPlans.source().accepted() == null);
    Map<PlanName, PlanEntry> changed = entriesAfter(ofPlans, now);
    // Shared devices are published before the plans, so that a decision never has a newer state
    // than its view of a device.
    Set<PlanName> affected = shared.apply(ofDevices, changed, this::plan, desiredPlans);
    affected.addAll(changed.keySet());
    everyPlan |= publish(changed.values());
    if (!Objects.equals(earlier.source().accepted(), desiredPlans.source().accepted())) {
      affected.addAll(devices.decommissioning());
    }
    evacuations.apply(ofEvacuations, now);
    // The connectivity is published last. A reader who finds the mirror current then also finds
    // every write before this node's heartbeat.
    members = nodes;
    revision = upTo;
    List<Object> before = lastDecisionInputs;
    lastDecisionInputs = nodes.decisionInputs(now);
    return new MirrorUpdate(
        affected,
        desiredPlans.editedSince(earlier),
        everyPlan || !lastDecisionInputs.equals(before),
        source != null,
        lastGitRefreshRevision != earlierGitRefresh,
        ownHeartbeat,
        !ofEvacuations.isEmpty(),
        answered);
  }

  private Map<PlanName, PlanEntry> entriesAfter(List<Store.Change> changes, Duration now) {
    Map<PlanName, PlanEntry> changed = new TreeMap<>();
    for (Store.Change change : changes) {
      PlanName name = StoreKeys.planOf(change.key());
      PlanEntry before = changed.getOrDefault(name, plan(name));
      changed.put(name, before.after(change, desiredPlans.plans().get(name), now));
    }
    return changed;
  }

  private boolean publish(Collection<PlanEntry> entries) {
    boolean released = false;
    for (PlanEntry entry : entries) {
      released |= devices.update(plan(entry.name()), entry);
      secrets.update(plan(entry.name()), entry);
      plans.put(entry);
    }
    return released;
  }

  static <T> @Nullable Stored<T> decode(Store.Change change, Class<T> type) {
    Store.Entry entry = change.entry();
    return entry == null ? null : RecordCodec.decode(entry, type);
  }
}
