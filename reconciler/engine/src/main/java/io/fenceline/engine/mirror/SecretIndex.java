package io.fenceline.engine.mirror;

import io.fenceline.core.planchange.SecretHolds;
import io.fenceline.engine.store.Stored;
import io.fenceline.model.plan.Plan;
import io.fenceline.model.plan.PlanName;
import io.fenceline.model.plan.SecretUse;
import io.fenceline.model.state.Phase;
import io.fenceline.model.state.PlanState;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.ConcurrentSkipListSet;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Which plans have bound each secret, and where to. Retired plans keep their bindings. */
final class SecretIndex {
  /**
   * Stands for the commit of a secret that was named after adoption, or before this was recorded.
   */
  private static final String EARLIER = "";

  /** By secret, then by the commit in which the plan named it. */
  private final Map<String, Map<String, Set<PlanName>>> holders = new ConcurrentHashMap<>();

  /** How many plans have each use. */
  private final Map<SecretUse, Integer> uses = new ConcurrentHashMap<>();

  void update(PlanEntry before, PlanEntry after) {
    PlanState was = lastRead(before);
    PlanState is = lastRead(after);
    if (was != null
        && is != null
        && Objects.equals(was.plan(), is.plan())
        && Objects.equals(was.sync().secrets(), is.sync().secrets())) {
      return;
    }
    // Added first, so that a reader on another thread never finds a lasting binding absent.
    Map<String, String> named = is == null ? Map.of() : count(is, 1);
    named.forEach(
        (secret, commit) ->
            holders
                .computeIfAbsent(secret, same -> new ConcurrentSkipListMap<>())
                .computeIfAbsent(commit, same -> new ConcurrentSkipListSet<>())
                .add(after.name()));
    if (was != null) {
      count(was, -1)
          .forEach(
              (secret, commit) -> {
                if (!commit.equals(named.get(secret))) {
                  holders
                      .getOrDefault(secret, Map.of())
                      .getOrDefault(commit, new TreeSet<>())
                      .remove(before.name());
                }
              });
    }
  }

  /**
   * The secrets that a plan would name for the first time and send somewhere new, each with a plan
   * that named it in another commit, by {@link SecretHolds#takenKey}. An adopted plan needs
   * approval for any new use, so it has none.
   *
   * @param unread a plan whose bindings cannot be read, and so may be for any secret
   */
  Map<String, PlanName> taken(
      PlanEntry entry, Plan wanted, String commit, Optional<PlanName> unread) {
    PlanState state = lastRead(entry);
    if (state != null && (state.phase() != Phase.PENDING || Objects.equals(state.plan(), wanted))) {
      return Map.of();
    }
    Set<String> own =
        state == null
            ? Set.of()
            : state.boundSecrets().stream().map(SecretUse::secret).collect(Collectors.toSet());
    Map<String, PlanName> taken = new TreeMap<>();
    for (SecretUse use : SecretUse.in(wanted)) {
      if (!own.contains(use.secret()) && !uses.containsKey(use)) {
        holders.getOrDefault(use.secret(), Map.of()).entrySet().stream()
            .filter(named -> !named.getKey().equals(commit))
            .flatMap(named -> named.getValue().stream())
            .findFirst()
            .or(() -> unread)
            .ifPresent(holder -> taken.put(SecretHolds.takenKey(use.secret()), holder));
      }
    }
    return taken;
  }

  /** Counts a plan's uses in or out, and returns the commit that named each of its secrets. */
  private Map<String, String> count(PlanState state, int step) {
    Map<String, String> named = new HashMap<>();
    for (SecretUse use : state.boundSecrets()) {
      uses.merge(use, step, (was, change) -> was + change == 0 ? null : was + change);
      named.put(use.secret(), state.sync().secrets().namedIn().getOrDefault(use.secret(), EARLIER));
    }
    return named;
  }

  private static @Nullable PlanState lastRead(PlanEntry entry) {
    Stored<PlanState> stored = entry.stored();
    return stored == null ? null : stored.value();
  }
}
