package io.fenceline.engine.mirror;

import io.fenceline.engine.port.Store;
import io.fenceline.engine.store.HashedPlan;
import io.fenceline.engine.store.RecordCodec;
import io.fenceline.engine.store.SourceRecord;
import io.fenceline.engine.store.StoreKeys;
import io.fenceline.engine.store.Stored;
import io.fenceline.engine.store.UnreadableRecordException;
import io.fenceline.kernel.Facts;
import io.fenceline.model.plan.Plan;
import io.fenceline.model.plan.PlanName;
import java.util.Collections;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The accepted Git commit and its plans, as the mirror has them.
 *
 * @param stored the record that names the accepted commit; null until Git is first polled
 * @param plans the accepted commit's plans
 * @param blobs the hashes of the blobs that the accepted commit needs
 */
public record DesiredPlans(
    @Nullable Stored<SourceRecord> stored, Map<PlanName, HashedPlan> plans, Set<String> blobs) {
  static final DesiredPlans NONE = new DesiredPlans(null, Map.of(), Set.of());

  public SourceRecord source() {
    return stored == null ? SourceRecord.NONE : stored.value();
  }

  /** The accepted commit's plan of this name, unless that retires it. */
  public Optional<Plan> unretired(PlanName name) {
    return Optional.ofNullable(plans.get(name))
        .map(HashedPlan::plan)
        .filter(plan -> !plan.retired());
  }

  public Facts.@Nullable Desired desired(PlanName plan) {
    String commit = source().acceptedCommit();
    HashedPlan hashedPlan = plans.get(plan);
    return commit == null
        ? null
        : new Facts.Desired(commit, hashedPlan == null ? null : hashedPlan.plan());
  }

  List<PlanName> editedSince(DesiredPlans earlier) {
    if (Objects.equals(source().accepted(), earlier.source().accepted())) {
      return List.of();
    }
    return Stream.concat(
            plans.keySet().stream().filter(plan -> !hashOf(plan).equals(earlier.hashOf(plan))),
            earlier.plans.keySet().stream().filter(plan -> !plans.containsKey(plan)))
        .toList();
  }

  private String hashOf(PlanName plan) {
    HashedPlan hashedPlan = plans.get(plan);
    return hashedPlan == null ? "" : hashedPlan.hash();
  }

  DesiredPlans after(@Nullable Stored<SourceRecord> next, Map<String, Store.Entry> staged) {
    SourceRecord.Accepted accepted = next == null ? null : next.value().accepted();
    if (Objects.equals(accepted, source().accepted())) {
      return new DesiredPlans(next, plans, blobs);
    }
    Map<PlanName, HashedPlan> specs = new TreeMap<>();
    Set<String> needed = new HashSet<>();
    for (String page : accepted == null ? List.<String>of() : accepted.pages()) {
      needed.add(page);
      read(staged, page, SourceRecord.Page.class)
          .plans()
          .forEach(
              (name, hash) -> {
                needed.add(hash);
                HashedPlan known = plans.get(name);
                specs.put(
                    name,
                    known != null && known.hash().equals(hash)
                        ? known
                        : new HashedPlan(hash, read(staged, hash, Plan.class)));
              });
    }
    return new DesiredPlans(
        next, Collections.unmodifiableMap(new LinkedHashMap<>(specs)), Set.copyOf(needed));
  }

  private static <T> T read(Map<String, Store.Entry> staged, String hash, Class<T> type) {
    Store.Entry blob = staged.get(hash);
    if (blob == null) {
      throw new UnreadableRecordException(
          StoreKeys.blob(hash),
          "the accepted commit needs it, and it is gone; delete "
              + StoreKeys.SOURCE
              + " to have the repository read afresh");
    }
    return RecordCodec.decode(blob, type).value();
  }
}
