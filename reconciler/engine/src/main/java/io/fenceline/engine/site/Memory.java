package io.fenceline.engine.site;

import io.fenceline.core.plan.Generation;
import io.fenceline.core.plan.NodeName;
import io.fenceline.core.plan.PlanName;
import io.fenceline.core.plan.SiteName;
import io.fenceline.core.site.BootShield;
import io.fenceline.core.site.Charge;
import io.fenceline.core.site.InterruptedFence;
import io.fenceline.core.site.PowerNeeds;
import io.fenceline.core.state.Phase;
import io.fenceline.core.state.PlanState;
import io.fenceline.core.state.TargetState;
import io.fenceline.core.state.Waymark;
import io.fenceline.engine.mirror.PlanEntry;
import io.fenceline.engine.port.Journal;
import io.fenceline.engine.port.Transaction;
import io.fenceline.engine.records.Codec;
import io.fenceline.engine.records.Keys;
import io.fenceline.engine.records.UnreadableRecordException;
import io.fenceline.engine.support.Loop;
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
 * What a node keeps in its journal: its id, how far each plan has got, the shields to raise at
 * boot, and the sites to fence.
 */
public final class Memory {
  private static final Logger LOG = LoggerFactory.getLogger(Memory.class);
  private static final String ID = "id";
  private static final String PLANS = "plans/";

  private static final String CHARGES = "charges/";

  private record Id(String id) {}

  /**
   * What is remembered of one plan.
   *
   * @param sharedPower the devices that another plan's self-fence may not fire without its consent
   * @param mayBePrimary whether a workload on this host may be a primary on disk
   */
  record Note(
      Waymark seen, List<BootShield> shields, List<String> sharedPower, boolean mayBePrimary) {
    Note {
      sharedPower = List.copyOf(Objects.requireNonNullElse(sharedPower, List.of()));
    }
  }

  private final Journal journal;
  private final Loop loop;
  private final NodeName node;
  private final String id;
  private final Map<PlanName, Note> notes = new ConcurrentHashMap<>();
  private final Map<String, Set<PlanName>> bySharedPower = new HashMap<>();
  private final Map<PlanName, List<Object>> milestones = new HashMap<>();
  private final Map<PlanName, CompletableFuture<Void>> writes = new HashMap<>();
  private final Map<PlanName, List<Charge>> chargesAtStart = new TreeMap<>();
  private final Map<PlanName, Map<SiteName, Transaction.Write>> chargeWrites = new HashMap<>();
  private final Set<PlanName> ahead = new TreeSet<>();

  /** Throws {@link UnreadableRecordException} rather than start with less than it knew. */
  public Memory(Journal journal, Loop loop, NodeName node) {
    this.journal = journal;
    this.loop = loop;
    this.node = node;
    String known = journal.contents().get(ID);
    this.id = known == null ? loop.randomId() : Codec.decode("journal:" + ID, known, Id.class).id();
    journal
        .contents()
        .forEach(
            (key, value) -> {
              if (key.startsWith(PLANS)) {
                keep(
                    new PlanName(Keys.lastPart(key)),
                    Codec.decode("journal:" + key, value, Note.class));
              } else if (key.startsWith(CHARGES)) {
                chargesAtStart
                    .computeIfAbsent(new PlanName(key.split("/", 3)[1]), plan -> new ArrayList<>())
                    .add(Codec.decode("journal:" + key, value, Charge.class));
              }
            });
    ahead.addAll(notes.keySet());
  }

  public String id() {
    return id;
  }

  /** Completes once the id is durable. */
  public CompletableFuture<Void> open() {
    return journal.contents().containsKey(ID)
        ? CompletableFuture.completedFuture(null)
        : journal.write(List.of(Codec.put(ID, new Id(id))));
  }

  public Generation generation(PlanName plan) {
    return waymark(plan).map(Waymark::generation).orElse(Generation.NONE);
  }

  /** Any thread may ask. */
  public Optional<Waymark> waymark(PlanName plan) {
    return Optional.ofNullable(notes.get(plan)).map(Note::seen);
  }

  /** What the store has lost. */
  public Map<PlanName, Waymark> aheadOfStore() {
    Map<PlanName, Waymark> lost = new TreeMap<>();
    ahead.forEach(plan -> lost.put(plan, waymark(plan).orElseThrow()));
    return lost;
  }

  public void observe(PlanEntry entry, String storeId) {
    PlanName plan = entry.name();
    PlanState state = entry.state().orElse(null);
    Note before = notes.get(plan);
    if (entry.fault().isEmpty() && before != null && before.seen().isAheadOf(state, storeId)) {
      ahead.add(plan);
      return;
    }
    ahead.remove(plan);
    if (state == null || state.generation().equals(Generation.NONE)) {
      return;
    }
    // A frozen plan does not know who needs shields or power, so they stay as they were.
    Waymark seen = Waymark.of(state, storeId);
    Note note =
        state.phase() == Phase.FROZEN && before != null
            ? new Note(seen, before.shields(), before.sharedPower(), before.mayBePrimary())
            : new Note(
                seen,
                BootShield.of(state, node),
                PowerNeeds.of(state, node),
                InterruptedFence.isPossibleOn(state, node));
    keep(plan, note);
    List<Object> milestone = milestone(state, note);
    if (!milestone.equals(milestones.put(plan, milestone))) {
      write(plan);
    }
  }

  /** The part of a state that it would be dangerous to forget. Other ticks are not worth a sync. */
  private static List<Object> milestone(PlanState state, Note note) {
    List<Object> parts =
        new ArrayList<>(
            List.of(
                note.seen().store(),
                note.shields(),
                note.sharedPower(),
                note.mayBePrimary(),
                state.ownership(),
                state.plan(),
                Optional.ofNullable(state.automation().pause()),
                Optional.ofNullable(state.automation().noted())));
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

  /** Completes once what is known of a plan is durable. */
  CompletableFuture<Void> synced(PlanName plan) {
    if (writes.containsKey(plan) && writes.get(plan).isCompletedExceptionally()) {
      write(plan);
    }
    return writes.getOrDefault(plan, CompletableFuture.completedFuture(null));
  }

  Map<PlanName, List<Charge>> chargesAtStart() {
    return Collections.unmodifiableMap(chargesAtStart);
  }

  /**
   * Records a site's charge, or with null that it has none. Whatever acts on the plan later waits
   * for it.
   */
  void remember(PlanName plan, SiteName site, @Nullable Charge charge) {
    chargeWrites
        .computeIfAbsent(plan, name -> new TreeMap<>())
        .put(
            site,
            new Transaction.Write(
                CHARGES + plan + "/" + site, charge == null ? null : Codec.encode(charge)));
    write(plan);
  }

  public boolean isAhead(PlanName plan) {
    return ahead.contains(plan);
  }

  Map<PlanName, Note> notes() {
    return new TreeMap<>(notes);
  }

  /** The plans that this site may be serving from a device. */
  List<PlanName> poweredBy(String device) {
    return List.copyOf(bySharedPower.getOrDefault(device, Set.of()));
  }

  private void keep(PlanName plan, Note note) {
    Note before = notes.put(plan, note);
    if (before != null) {
      before.sharedPower().forEach(device -> powered(device).remove(plan));
    }
    note.sharedPower().forEach(device -> powered(device).add(plan));
  }

  private Set<PlanName> powered(String device) {
    return bySharedPower.computeIfAbsent(device, name -> new TreeSet<>());
  }

  private void write(PlanName plan) {
    List<Transaction.Write> all =
        new ArrayList<>(chargeWrites.getOrDefault(plan, Map.of()).values());
    Optional.ofNullable(notes.get(plan)).ifPresent(note -> all.add(Codec.put(PLANS + plan, note)));
    CompletableFuture<Void> written = journal.write(all);
    writes.put(plan, written);
    loop.when(
        written,
        done -> {
          if (writes.remove(plan, written)) {
            chargeWrites.remove(plan);
          }
        },
        cause -> LOG.error("the journal cannot record plan {}: {}", plan, cause));
  }
}
