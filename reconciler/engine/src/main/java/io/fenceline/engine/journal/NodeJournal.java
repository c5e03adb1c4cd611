package io.fenceline.engine.journal;

import io.fenceline.core.debt.InterruptedFence;
import io.fenceline.core.replication.ManagedPrimary;
import io.fenceline.core.selffence.SelfFenceJournalEntry;
import io.fenceline.core.sharedpower.SharedPowerInUse;
import io.fenceline.core.shield.BootShield;
import io.fenceline.core.startgate.GatedWorkload;
import io.fenceline.engine.mirror.PlanEntry;
import io.fenceline.engine.port.Journal;
import io.fenceline.engine.port.Transaction;
import io.fenceline.engine.store.RecordCodec;
import io.fenceline.engine.store.StoreKeys;
import io.fenceline.engine.store.UnreadableRecordException;
import io.fenceline.engine.support.Loop;
import io.fenceline.model.plan.Generation;
import io.fenceline.model.plan.NodeName;
import io.fenceline.model.plan.PlanName;
import io.fenceline.model.plan.SiteName;
import io.fenceline.model.state.HighWaterMark;
import io.fenceline.model.state.Phase;
import io.fenceline.model.state.PlanState;
import io.fenceline.model.state.TargetState;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * What a node keeps on its own disk, through the {@link Journal} port. It has two uses. The node
 * can raise shields, permit standbys and fence its sites without the store. And it can tell when
 * the store has been wiped or restored, because the journal has then seen more of a plan than the
 * store has.
 */
public final class NodeJournal {
  private static final Logger LOG = LoggerFactory.getLogger(NodeJournal.class);
  private static final String ID = "id";
  private static final String PLANS = "plans/";

  private static final String SELF_FENCE_ENTRIES = "charges/";

  private record Id(String id) {}

  /**
   * What is kept of one plan.
   *
   * @param seen how far the plan had got
   * @param shields those to raise when the node starts
   * @param sharedPower the shared power devices from which this node's sites may be serving the
   *     plan
   * @param mayBePrimary whether a workload on this host may be a primary on disk
   * @param managed set while this node's site owns a plan with managed synchronous replication
   */
  public record PlanRecord(
      HighWaterMark seen,
      List<BootShield> shields,
      List<String> sharedPower,
      boolean mayBePrimary,
      @Nullable ManagedPrimary managed) {
    public PlanRecord {
      sharedPower = List.copyOf(Objects.requireNonNullElse(sharedPower, List.of()));
    }
  }

  private final Journal journal;
  private final Loop loop;
  private final NodeName node;
  private final String id;
  private final Map<PlanName, PlanRecord> planRecords = new ConcurrentHashMap<>();
  private final Map<String, Set<PlanName>> bySharedPower = new HashMap<>();
  private final Map<PlanName, List<Object>> lastWrittenFields = new HashMap<>();
  private final Map<PlanName, CompletableFuture<Void>> pendingWrites = new HashMap<>();
  private final Map<PlanName, List<SelfFenceJournalEntry>> selfFenceEntriesAtStart =
      new TreeMap<>();

  /** By key. They are sent again with each write of the plan, until one has succeeded. */
  private final Map<PlanName, Map<String, Transaction.Write>> unsyncedWrites = new HashMap<>();

  private final Set<PlanName> plansAheadOfStore = new TreeSet<>();
  private CompletableFuture<Void> idWrite = CompletableFuture.completedFuture(null);

  /** Throws {@link UnreadableRecordException} for a bad record: the node must not forget a duty. */
  public NodeJournal(Journal journal, Loop loop, NodeName node) {
    this.journal = journal;
    this.loop = loop;
    this.node = node;
    String known = journal.contents().get(ID);
    this.id =
        known == null ? loop.randomId() : RecordCodec.decode("journal:" + ID, known, Id.class).id();
    journal
        .contents()
        .forEach(
            (key, value) -> {
              if (key.startsWith(PLANS)) {
                putPlanRecord(
                    new PlanName(StoreKeys.lastSegment(key)),
                    RecordCodec.decode("journal:" + key, value, PlanRecord.class));
              } else if (key.startsWith(SELF_FENCE_ENTRIES)) {
                selfFenceEntriesAtStart
                    .computeIfAbsent(new PlanName(key.split("/", 3)[1]), plan -> new ArrayList<>())
                    .add(RecordCodec.decode("journal:" + key, value, SelfFenceJournalEntry.class));
              }
            });
    plansAheadOfStore.addAll(planRecords.keySet());
  }

  /** Finds a plan's record among the contents of a journal. */
  public static Optional<PlanRecord> planRecordIn(Map<String, String> contents, PlanName plan) {
    return Optional.ofNullable(contents.get(PLANS + plan))
        .map(value -> RecordCodec.decode("journal:" + PLANS + plan, value, PlanRecord.class));
  }

  public String id() {
    return id;
  }

  /**
   * Completes once the id is durable. If that fails, it is tried again with the other failed
   * writes. Until then the only cost is that, after a restart, the node waits for its name.
   */
  public CompletableFuture<Void> open() {
    if (!journal.contents().containsKey(ID)) {
      idWrite = writeId();
    }
    return idWrite;
  }

  private CompletableFuture<Void> writeId() {
    return journal.write(List.of(RecordCodec.put(ID, new Id(id))));
  }

  public Generation generation(PlanName plan) {
    return highWaterMark(plan).map(HighWaterMark::generation).orElse(Generation.NONE);
  }

  /** How far this node has seen a plan get. Unlike the other methods, any thread may call it. */
  public Optional<HighWaterMark> highWaterMark(PlanName plan) {
    return Optional.ofNullable(planRecords.get(plan)).map(PlanRecord::seen);
  }

  /** The plans of which the store has lost something, for the heartbeat. */
  public Map<PlanName, HighWaterMark> aheadOfStore() {
    Map<PlanName, HighWaterMark> lost = new TreeMap<>();
    plansAheadOfStore.forEach(plan -> lost.put(plan, highWaterMark(plan).orElseThrow()));
    return lost;
  }

  /** Takes in a plan's records from the mirror, and writes to disk if that is worth it. */
  public void observe(PlanEntry entry, String storeId) {
    PlanName plan = entry.name();
    PlanState state = entry.state().orElse(null);
    PlanRecord before = planRecords.get(plan);
    if (entry.fault().isEmpty() && before != null && before.seen().isAheadOf(state, storeId)) {
      plansAheadOfStore.add(plan);
      return;
    }
    plansAheadOfStore.remove(plan);
    if (state == null || state.generation().equals(Generation.NONE)) {
      return;
    }
    // A frozen plan has no owner, so its shields and power needs are kept as they were.
    HighWaterMark seen = HighWaterMark.of(state, storeId);
    PlanRecord planRecord =
        state.phase() == Phase.FROZEN && before != null
            ? new PlanRecord(
                seen,
                before.shields(),
                before.sharedPower(),
                before.mayBePrimary(),
                before.managed())
            : new PlanRecord(
                seen,
                BootShield.of(state, node),
                SharedPowerInUse.devices(state, node),
                InterruptedFence.mayExistOnNode(state, node),
                ManagedPrimary.onNode(state, node).orElse(null));
    putPlanRecord(plan, planRecord);
    List<Object> fields = fieldsWorthASync(state, planRecord);
    if (!fields.equals(lastWrittenFields.put(plan, fields))) {
      write(plan);
    }
  }

  /** The parts of a state that would be dangerous to forget. Other changes cause no disk write. */
  private static List<Object> fieldsWorthASync(PlanState state, PlanRecord planRecord) {
    List<Object> parts =
        new ArrayList<>(
            List.of(
                planRecord.seen().store(),
                planRecord.shields(),
                planRecord.sharedPower(),
                planRecord.mayBePrimary(),
                state.ownership(),
                state.plan(),
                state.replication().version(),
                Optional.ofNullable(state.automation().pause()),
                Optional.ofNullable(state.automation().armingInHistory())));
    state
        .sites()
        .values()
        .forEach(
            site ->
                parts.add(
                    List.of(
                        site.exposure().mayBeActive(),
                        site.exposure().debt() != null,
                        site.targets().values().stream().filter(TargetState::miswired).count())));
    return parts;
  }

  /** Completes once all that was written for a plan is on disk. It repeats a write that failed. */
  public CompletableFuture<Void> sync(PlanName plan) {
    if (pendingWrites.containsKey(plan) && pendingWrites.get(plan).isCompletedExceptionally()) {
      write(plan);
    }
    return pendingWrites.getOrDefault(plan, CompletableFuture.completedFuture(null));
  }

  /** Repeats the writes that failed, as when the disk was full. */
  public void retryFailedWrites() {
    if (idWrite.isCompletedExceptionally()) {
      idWrite = writeId();
    }
    pendingWrites.entrySet().stream()
        .filter(write -> write.getValue().isCompletedExceptionally())
        .map(Map.Entry::getKey)
        .sorted()
        .toList()
        .forEach(this::write);
  }

  public Map<PlanName, List<SelfFenceJournalEntry>> selfFenceEntriesAtStart() {
    return Collections.unmodifiableMap(selfFenceEntriesAtStart);
  }

  /** Writes a site's entry, or with null deletes it. {@link #sync} waits for it. */
  public void writeSelfFenceEntry(
      PlanName plan, SiteName site, @Nullable SelfFenceJournalEntry entry) {
    write(plan, SELF_FENCE_ENTRIES + plan + "/" + site, entry);
  }

  public Map<PlanName, JournalledGates> gatesAtStart() {
    return JournalledGates.in(journal.contents());
  }

  /** Records the start gates that may be installed for a plan. {@link #sync} waits for it. */
  public void writeGates(PlanName plan, List<GatedWorkload> workloads) {
    write(
        plan,
        JournalledGates.key(plan),
        workloads.isEmpty() ? null : new JournalledGates(workloads));
  }

  public Map<PlanName, List<JournalledRoute>> routesAtStart() {
    return JournalledRoute.in(journal.contents());
  }

  /** Writes a route's entry, or with null deletes it. {@link #sync} waits for it. */
  public void writeRoute(PlanName plan, String id, @Nullable JournalledRoute route) {
    write(plan, JournalledRoute.key(plan, id), route);
  }

  public Map<PlanName, JournalledDrill> drillsAtStart() {
    return JournalledDrill.in(journal.contents());
  }

  /** Writes a drill's entry, or with null deletes it. {@link #sync} waits for it. */
  public void writeDrill(PlanName plan, @Nullable JournalledDrill drill) {
    write(plan, JournalledDrill.key(plan), drill);
  }

  /** The plan's state, unless the store has lost something that this node has seen of the plan. */
  public Optional<PlanState> trustedState(PlanEntry entry) {
    return isAheadOfStore(entry.name()) ? Optional.empty() : entry.state();
  }

  public boolean isAheadOfStore(PlanName plan) {
    return plansAheadOfStore.contains(plan);
  }

  public Map<PlanName, PlanRecord> planRecords() {
    return new TreeMap<>(planRecords);
  }

  /** The plans that this node's sites may be serving from a shared power device. */
  public List<PlanName> plansPoweredBy(String device) {
    return List.copyOf(bySharedPower.getOrDefault(device, Set.of()));
  }

  private void putPlanRecord(PlanName plan, PlanRecord planRecord) {
    PlanRecord before = planRecords.put(plan, planRecord);
    if (before != null) {
      before.sharedPower().forEach(device -> powered(device).remove(plan));
    }
    planRecord.sharedPower().forEach(device -> powered(device).add(plan));
  }

  private Set<PlanName> powered(String device) {
    return bySharedPower.computeIfAbsent(device, name -> new TreeSet<>());
  }

  private void write(PlanName plan, String key, @Nullable Object value) {
    unsyncedWrites
        .computeIfAbsent(plan, name -> new TreeMap<>())
        .put(key, value == null ? new Transaction.Write(key, null) : RecordCodec.put(key, value));
    write(plan);
  }

  private void write(PlanName plan) {
    List<Transaction.Write> all =
        new ArrayList<>(unsyncedWrites.getOrDefault(plan, Map.of()).values());
    Optional.ofNullable(planRecords.get(plan))
        .ifPresent(planRecord -> all.add(RecordCodec.put(PLANS + plan, planRecord)));
    CompletableFuture<Void> written = journal.write(all);
    pendingWrites.put(plan, written);
    loop.when(
        written,
        done -> {
          if (pendingWrites.remove(plan, written)) {
            unsyncedWrites.remove(plan);
          }
        },
        cause -> LOG.error("the journal cannot record plan {}: {}", plan, cause));
  }
}
