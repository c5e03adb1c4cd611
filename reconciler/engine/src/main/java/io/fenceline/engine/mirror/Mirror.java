package io.fenceline.engine.mirror;

import io.fenceline.core.kernel.Facts;
import io.fenceline.core.kernel.OtherDeviceUsers;
import io.fenceline.engine.port.Store;
import io.fenceline.engine.store.HashedPlan;
import io.fenceline.engine.store.LeaderRecord;
import io.fenceline.engine.store.RecordCodec;
import io.fenceline.engine.store.SourceRecord;
import io.fenceline.engine.store.StoreKeys;
import io.fenceline.engine.store.Stored;
import io.fenceline.engine.store.UnreadableRecordException;
import io.fenceline.engine.support.Loop;
import io.fenceline.engine.support.NodeIdentity;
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

/** The live keys, decoded. A plan's records change together, as they did in the store. */
public final class Mirror {
  private final NodeIdentity self;
  private final Function<PlanName, Optional<HighWaterMark>> journal;
  private final PlanTable plans = new PlanTable();
  private final Map<String, Store.Entry> blobs = new ConcurrentSkipListMap<>();
  private final Map<String, Seen<Reply>> replies = new ConcurrentSkipListMap<>();
  private final NodeQueryIndex queries = new NodeQueryIndex();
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
   * A reading of the whole store. What it found may be of any age, as the store may have been put
   * back from a snapshot; what has a later revision was seen being written.
   */
  public record Scan(long revision, Duration at) {}

  /** The journal says how far this node has seen each plan get, to any thread. */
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

  /** The same, if Git said something else of the plan. */
  public Facts facts(PlanEntry entry, Facts.@Nullable Desired desired, Loop clock) {
    return facts(entry, desired, sharedDevices(entry, desired), clock);
  }

  /** The same, on views of the shared devices that the decision will be guarded by. */
  public Facts facts(
      PlanEntry entry,
      Facts.@Nullable Desired desired,
      Map<String, SharedDeviceView> views,
      Loop clock) {
    Map<String, OtherDeviceUsers> sharers = new TreeMap<>();
    if (!views.isEmpty()) {
      currentAndDesired(entry, desired)
          .forEach(plan -> shared.sharers(plan, views).forEach(sharers::putIfAbsent));
    }
    // Read before the clock, so that no age is negative.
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
        sharers,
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

  /** How far this node has seen a plan get, and any other that has found the store behind. */
  public List<HighWaterMark> highWaterMarks(PlanName plan) {
    List<HighWaterMark> marks = new ArrayList<>(members.remembered(plan));
    journal.apply(plan).ifPresent(marks::add);
    return marks;
  }

  // An entry that is merely old is behind too, and a decision on it fails its guard.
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

  /** Throws {@link UnreadableRecordException} only for a record that is not one plan's. */
  MirrorUpdate apply(List<Store.Change> changes, long upTo, Duration now) {
    List<Store.Change> ofPlans = new ArrayList<>();
    Map<OperationId, Reply> answered = new LinkedHashMap<>();
    List<Store.Change> evacuated = new ArrayList<>();
    ClusterMembers nodes = members;
    Store.Change source = null;
    List<Store.Change> ofDevices = new ArrayList<>();
    long earlierPrompt = lastGitRefreshRevision;
    for (Store.Change change : changes) {
      String key = change.key();
      if (StoreKeys.isPlanKey(key)) {
        ofPlans.add(change);
      } else if (key.startsWith(StoreKeys.HEARTBEATS)) {
        nodes = nodes.afterHeartbeat(change, self, now);
      } else if (key.equals(StoreKeys.LEADER)) {
        nodes = nodes.afterLeaderChange(change);
      } else if (key.equals(StoreKeys.STORE)) {
        nodes = nodes.afterStoreChange(change);
      } else if (key.equals(StoreKeys.SOURCE)) {
        source = change;
      } else if (NodeQueryIndex.covers(key)) {
        queries.apply(change, now);
      } else if (key.startsWith(StoreKeys.DEVICES)) {
        ofDevices.add(change);
      } else if (StoreKeys.isEvacuationKey(key)) {
        evacuated.add(change);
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
    // Reports first, so that a reader who finds a revoke also finds every report before it.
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
    // Before the plans, so that no plan's records are newer than its view of a device.
    Set<PlanName> affected = shared.apply(ofDevices, changed, this::plan, desiredPlans);
    affected.addAll(changed.keySet());
    everyPlan |= publish(changed.values());
    if (!Objects.equals(earlier.source().accepted(), desiredPlans.source().accepted())) {
      affected.addAll(devices.decommissioning());
    }
    evacuations.apply(evacuated, now);
    // Last, so that a reader who finds the view current also finds what came before the report.
    members = nodes;
    revision = upTo;
    List<Object> before = lastDecisionInputs;
    lastDecisionInputs = nodes.decisionInputs(now);
    return new MirrorUpdate(
        affected,
        desiredPlans.editedSince(earlier),
        everyPlan || !lastDecisionInputs.equals(before),
        source != null,
        lastGitRefreshRevision != earlierPrompt,
        ownHeartbeat,
        !evacuated.isEmpty(),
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
