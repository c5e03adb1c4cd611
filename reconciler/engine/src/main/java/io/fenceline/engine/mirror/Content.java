package io.fenceline.engine.mirror;

import io.fenceline.core.evidence.Facts;
import io.fenceline.core.plan.Plan;
import io.fenceline.core.plan.PlanName;
import io.fenceline.engine.port.Store;
import io.fenceline.engine.records.Codec;
import io.fenceline.engine.records.Keys;
import io.fenceline.engine.records.SourceRecord;
import io.fenceline.engine.records.Stored;
import io.fenceline.engine.records.UnreadableRecordException;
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
 * What the store holds of the repository.
 *
 * @param plans the accepted commit's plans
 * @param blobs the hashes of the blobs that the accepted commit needs
 */
public record Content(
    @Nullable Stored<SourceRecord> stored, Map<PlanName, Spec> plans, Set<String> blobs) {
  static final Content NONE = new Content(null, Map.of(), Set.of());

  /** A plan, and the hash of its blob. */
  public record Spec(String hash, Plan plan) {}

  public SourceRecord source() {
    return stored == null ? SourceRecord.NONE : stored.value();
  }

  /** The accepted commit's plan of this name, unless that retires it. */
  public Optional<Plan> live(PlanName name) {
    return Optional.ofNullable(plans.get(name)).map(Spec::plan).filter(plan -> !plan.retired());
  }

  public Facts.@Nullable Desired desired(PlanName plan) {
    String commit = source().acceptedCommit();
    Spec spec = plans.get(plan);
    return commit == null ? null : new Facts.Desired(commit, spec == null ? null : spec.plan());
  }

  List<PlanName> editedSince(Content earlier) {
    if (Objects.equals(source().accepted(), earlier.source().accepted())) {
      return List.of();
    }
    return Stream.concat(
            plans.keySet().stream().filter(plan -> !hashOf(plan).equals(earlier.hashOf(plan))),
            earlier.plans.keySet().stream().filter(plan -> !plans.containsKey(plan)))
        .toList();
  }

  private String hashOf(PlanName plan) {
    Spec spec = plans.get(plan);
    return spec == null ? "" : spec.hash();
  }

  Content after(@Nullable Stored<SourceRecord> next, Map<String, Store.Entry> staged) {
    SourceRecord.Accepted accepted = next == null ? null : next.value().accepted();
    if (Objects.equals(accepted, source().accepted())) {
      return new Content(next, plans, blobs);
    }
    Map<PlanName, Spec> specs = new TreeMap<>();
    Set<String> needed = new HashSet<>();
    for (String page : accepted == null ? List.<String>of() : accepted.pages()) {
      needed.add(page);
      read(staged, page, SourceRecord.Page.class)
          .plans()
          .forEach(
              (name, hash) -> {
                needed.add(hash);
                Spec known = plans.get(name);
                specs.put(
                    name,
                    known != null && known.hash().equals(hash)
                        ? known
                        : new Spec(hash, read(staged, hash, Plan.class)));
              });
    }
    return new Content(
        next, Collections.unmodifiableMap(new LinkedHashMap<>(specs)), Set.copyOf(needed));
  }

  private static <T> T read(Map<String, Store.Entry> staged, String hash, Class<T> type) {
    Store.Entry blob = staged.get(hash);
    if (blob == null) {
      throw new UnreadableRecordException(
          Keys.blob(hash),
          "the accepted commit needs it, and it is gone; delete "
              + Keys.SOURCE
              + " to have the repository read afresh");
    }
    return Codec.decode(blob, type).value();
  }
}
