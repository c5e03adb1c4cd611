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

/**
 * Which plans use each secret, and where they send it. A new plan is checked against it, so that a
 * commit cannot send another plan's secret somewhere new. Retired plans keep their bindings.
 */
final class SecretIndex {
  /**
   * Used in place of a commit if none is recorded: the secret was named after the plan's adoption,
   * or in format 1.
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
    // The new bindings are added before the old are removed. Otherwise a reader on another thread
    // could miss one that is in both.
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
   * The secrets that a plan which is not yet adopted would send to a new destination, although
   * another plan named them in an earlier commit. The result maps {@link SecretHolds#takenKey} to
   * that other plan. It is empty for an adopted plan, which needs approval for any new use anyway.
   *
   * @param unread a plan whose state cannot be read, and which may therefore have bound any secret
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

  /**
   * Adds {@code step} to the count of each of a plan's uses, and returns the commit that named each
   * of its secrets.
   */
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
