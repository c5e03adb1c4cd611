package io.fenceline.engine.mirror;

import io.fenceline.core.calls.OpenCall;
import io.fenceline.core.command.OperationId;
import io.fenceline.core.command.Reply;
import io.fenceline.core.evidence.Facts;
import io.fenceline.core.evidence.Sharers;
import io.fenceline.core.plan.Generation;
import io.fenceline.core.plan.Plan;
import io.fenceline.core.plan.PlanName;
import io.fenceline.core.state.PlanState;
import io.fenceline.core.state.Tick;
import io.fenceline.core.state.Waymark;
import io.fenceline.engine.port.Store;
import io.fenceline.engine.records.Codec;
import io.fenceline.engine.records.Keys;
import io.fenceline.engine.records.Leadership;
import io.fenceline.engine.records.SourceRecord;
import io.fenceline.engine.records.Stored;
import io.fenceline.engine.records.UnreadableRecordException;
import io.fenceline.engine.support.Identity;
import io.fenceline.engine.support.Loop;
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
  private final Identity self;
  private final Function<PlanName, Optional<Waymark>> journal;
  private final PlanTable plans = new PlanTable();
  private final Map<String, Store.Entry> blobs = new ConcurrentSkipListMap<>();
  private final Map<String, Seen<Reply>> replies = new ConcurrentSkipListMap<>();
  private final SurveyBoard surveys = new SurveyBoard();
  private final EvacuationBoard evacuations = new EvacuationBoard();
  private final DeviceIndex devices = new DeviceIndex();
  private final SecretIndex secrets = new SecretIndex();
  private final SharedDevices shared = new SharedDevices();
  private volatile Roster roster;
  private volatile Content content = Content.NONE;
  private volatile long revision;
  private volatile long lastPrompt;
  private volatile Scan lastScan = new Scan(0, Duration.ZERO);
  private List<Object> outlook = List.of();

  /**
   * A reading of the whole store. What it found may be of any age, as the store may have been put
   * back from a snapshot; what has a later revision was seen being written.
   */
  public record Scan(long revision, Duration at) {}

  /** The journal says how far this node has seen each plan get, to any thread. */
  public Mirror(
      Identity self,
      Function<PlanName, Optional<Waymark>> journal,
      Duration now,
      Duration reportEvery) {
    this.journal = journal;
    this.self = self;
    this.roster = Roster.startingAt(now, reportEvery);
  }

  public boolean isLoaded() {
    return revision > 0;
  }

  /** The newest revision that it has seen. */
  public long revision() {
    return revision;
  }

  /** The revision at which a node last asked for the repository to be read. */
  public long lastPrompt() {
    return lastPrompt;
  }

  public Scan lastScan() {
    return lastScan;
  }

  void scanned(Scan scan) {
    lastScan = scan;
  }

  public Roster roster() {
    return roster;
  }

  public Content content() {
    return content;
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
    return Stream.concat(content.plans().values().stream().map(Content.Spec::plan), plansInForce())
        .filter(plan -> !plan.retired());
  }

  /** In name order, without the retired ones. */
  public Stream<Plan> plansInForce() {
    return plans.after(null).stream().flatMap(entry -> PlanTable.inForce(entry).stream());
  }

  /** Why nothing is being decided for a plan, if that is so. */
  public Optional<String> halted(PlanEntry entry) {
    return entry.fault().or(() -> roster.halted(entry.name()));
  }

  /** By hash. */
  public Map<String, Store.Entry> blobs() {
    return Collections.unmodifiableMap(blobs);
  }

  public Collection<Seen<Reply>> replies() {
    return Collections.unmodifiableCollection(replies.values());
  }

  public EvacuationBoard evacuations() {
    return evacuations;
  }

  public SurveyBoard surveys() {
    return surveys;
  }

  /** What a decision about a plan rests on, besides its state. */
  public Facts facts(PlanEntry entry, Loop clock) {
    return facts(entry, content.desired(entry.name()), clock);
  }

  /** The shared power devices of a plan, in force or in Git, by device. */
  public Map<String, DeviceView> sharedDevices(PlanEntry entry, Facts.@Nullable Desired desired) {
    Map<String, DeviceView> views = new TreeMap<>();
    versions(entry, desired)
        .flatMap(SharedDevices::shared)
        .forEach(target -> views.computeIfAbsent(target.device(), shared::view));
    return views;
  }

  private static Stream<Plan> versions(PlanEntry entry, Facts.@Nullable Desired desired) {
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
      PlanEntry entry, Facts.@Nullable Desired desired, Map<String, DeviceView> views, Loop clock) {
    Map<String, Sharers> sharers = new TreeMap<>();
    if (!views.isEmpty()) {
      versions(entry, desired)
          .forEach(plan -> shared.sharers(plan, views).forEach(sharers::putIfAbsent));
    }
    // Read before the clock, so that no age is negative.
    Roster nodes = roster;
    Duration now = clock.now();
    Leadership leader = nodes.leader();
    Waymark lost = lost(entry, nodes.storeId());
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
        nodes.hearing().steadyFor(now),
        nodes.hearing().lastOutage(),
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
    taken.putAll(devices.reused(entry, wanted, content));
    Optional<PlanName> neverRead =
        plans.unreadable().stream().filter(name -> plan(name).stored() == null).findFirst();
    taken.putAll(secrets.taken(entry, wanted, desired.commit(), neverRead));
    return taken;
  }

  /** How far this node has seen a plan get, and any other that has found the store behind. */
  public List<Waymark> waymarks(PlanName plan) {
    List<Waymark> marks = new ArrayList<>(roster.remembered(plan));
    journal.apply(plan).ifPresent(marks::add);
    return marks;
  }

  // An entry that is merely old is behind too, and a decision on it fails its guard.
  private Waymark lost(PlanEntry entry, String storeId) {
    Waymark lost = new Waymark(storeId, Generation.NONE, Tick.ZERO);
    for (Waymark mark : waymarks(entry.name())) {
      if (mark.isAheadOf(entry.state().orElse(null), storeId)) {
        lost =
            new Waymark(
                storeId, lost.generation().max(mark.generation()), lost.tick().max(mark.tick()));
      }
    }
    return lost;
  }

  /** Throws {@link UnreadableRecordException} only for a record that is not one plan's. */
  Update apply(List<Store.Change> changes, long upTo, Duration now) {
    Map<PlanName, PlanEntry> changed = new TreeMap<>();
    Map<OperationId, Reply> answered = new LinkedHashMap<>();
    List<Store.Change> evacuated = new ArrayList<>();
    Roster nodes = roster;
    Store.Change source = null;
    List<Store.Change> ofDevices = new ArrayList<>();
    long earlierPrompt = lastPrompt;
    for (Store.Change change : changes) {
      String key = change.key();
      PlanName plan = Keys.planOf(key).orElse(null);
      if (plan != null) {
        changed.put(plan, changed.getOrDefault(plan, plan(plan)).after(change, now));
      } else if (key.startsWith(Keys.REPORTS)) {
        nodes = nodes.afterReport(change, self, now);
      } else if (key.equals(Keys.LEADER)) {
        nodes = nodes.afterLeaderChange(change);
      } else if (key.equals(Keys.STORE)) {
        nodes = nodes.afterStoreChange(change);
      } else if (key.equals(Keys.SOURCE)) {
        source = change;
      } else if (SurveyBoard.holds(key)) {
        surveys.apply(change, now);
      } else if (key.startsWith(Keys.DEVICES)) {
        ofDevices.add(change);
      } else if (Keys.isOfAnEvacuation(key)) {
        evacuated.add(change);
      } else if (key.equals(Keys.PROMPT)) {
        lastPrompt = change.revision();
      } else if (key.startsWith(Keys.BLOBS)) {
        blobs.compute(Keys.lastPart(key), (hash, old) -> entry(change));
      } else if (key.startsWith(Keys.REPLIES)) {
        Stored<Reply> reply = decode(change, Reply.class);
        replies.compute(key, (same, old) -> reply == null ? null : new Seen<>(reply, now));
        Optional.ofNullable(reply)
            .ifPresent(found -> answered.put(new OperationId(Keys.lastPart(key)), found.value()));
      }
    }
    // Reports first, so that a reader who finds a revoke also finds every report before it.
    boolean ownReport =
        !Objects.equals(roster.hearing().currentAsOf(), nodes.hearing().currentAsOf());
    roster = nodes.heardAs(roster.hearing());
    Content earlier = content;
    if (source != null) {
      content = content.after(decode(source, SourceRecord.class), blobs);
    }
    boolean everyPlan =
        (earlier.source().accepted() == null) != (content.source().accepted() == null);
    // Before the plans, so that no plan's records are newer than its view of a device.
    Set<PlanName> affected = shared.apply(ofDevices, changed, this::plan, content);
    affected.addAll(changed.keySet());
    everyPlan |= publish(changed.values());
    if (!Objects.equals(earlier.source().accepted(), content.source().accepted())) {
      affected.addAll(devices.decommissioning());
    }
    evacuations.apply(evacuated, now);
    // Last, so that a reader who finds the view current also finds what came before the report.
    roster = nodes;
    revision = upTo;
    List<Object> before = outlook;
    outlook = nodes.outlook(now);
    return new Update(
        affected,
        content.editedSince(earlier),
        everyPlan || !outlook.equals(before),
        source != null,
        lastPrompt != earlierPrompt,
        ownReport,
        !evacuated.isEmpty(),
        answered);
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
    Store.Entry entry = entry(change);
    return entry == null ? null : Codec.decode(entry, type);
  }

  private static Store.@Nullable Entry entry(Store.Change change) {
    String value = change.value();
    return value == null ? null : new Store.Entry(change.key(), value, change.revision());
  }
}
