package io.fenceline.kernel;

import io.fenceline.model.plan.ReplicationPolicy;
import io.fenceline.model.plan.Site;
import io.fenceline.model.plan.SiteName;
import io.fenceline.model.state.ReplicationState;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Chooses the standbys that an owner's commits wait for. */
public final class RequiredStandbys {
  private RequiredStandbys() {}

  /**
   * For an owner that no standby is known to follow, as at a grant. It waits for none, unless it
   * may not write alone. Null if Fenceline does not set synchronous replication.
   */
  public static @Nullable Set<SiteName> initial(PlanContext context, SiteName owner) {
    return isManaged(context) ? choose(context, owner, site -> false, Set.of()) : null;
  }

  public static boolean isManaged(PlanContext context) {
    return context.plan().replication().isManaged() && context.state().isEnforced();
  }

  /** Whether commits must wait for enough standbys, even if those are lost. */
  public static boolean isStrict(PlanContext context) {
    return context.plan().replication().mode() == ReplicationPolicy.Mode.STRICT
        && context.state().replication().relaxed() == null;
  }

  /**
   * The best of the usable standbys. A member of the in-sync set that is only being replaced by a
   * better site stays until that site has joined, so that the set is not emptied for a preference.
   * In a strict plan, so does one that is lost.
   */
  public static Set<SiteName> choose(
      PlanContext context, SiteName owner, Predicate<SiteEvidence> usable, Set<SiteName> inSync) {
    int wanted = context.plan().replication().standbys();
    List<SiteEvidence> ranked =
        context.othersThan(owner).stream()
            .filter(site -> !site.isDecommissioned())
            .sorted(bestFirst(context, owner))
            .toList();
    Set<SiteName> chosen = new TreeSet<>();
    ranked.stream().filter(usable).limit(wanted).forEach(site -> chosen.add(site.name()));
    if (!inSync.containsAll(chosen)) {
      ranked.stream()
          .filter(site -> inSync.contains(site.name()) && (usable.test(site) || isStrict(context)))
          .forEach(site -> chosen.add(site.name()));
    }
    if (isStrict(context)) {
      // A lost member still holds every write, and stays promotable for as long as it is waited
      // for.
      ranked.stream()
          .filter(site -> !chosen.contains(site.name()))
          .sorted(
              Comparator.comparing((SiteEvidence site) -> !inSync.contains(site.name()))
                  .thenComparing(
                      site -> site.mayBeActive() || site.nodeIsSilent() || site.readsOff()))
          .limit(Math.max(0, wanted - chosen.size()))
          .forEach(site -> chosen.add(site.name()));
      // Commits wait even for a site that is gone for good, until a commit asks for fewer standbys.
      context.othersThan(owner).stream()
          .filter(SiteEvidence::isDecommissioned)
          .limit(Math.max(0, wanted - chosen.size()))
          .forEach(site -> chosen.add(site.name()));
    }
    return chosen;
  }

  /**
   * A standby in another zone outlives the loss of the owner's data centre. Among equals, the one
   * that commits wait for already is kept.
   */
  private static Comparator<SiteEvidence> bestFirst(PlanContext context, SiteName owner) {
    Site home = context.plan().site(owner);
    ReplicationState replication = context.state().replication();
    Set<SiteName> present = Objects.requireNonNullElse(replication.required(), Set.of());
    return Comparator.comparing((SiteEvidence site) -> site.site().zone().equals(home.zone()))
        .thenComparing(site -> -site.site().priority())
        .thenComparing(site -> !replication.inSync().contains(site.name()))
        .thenComparing(site -> !present.contains(site.name()));
  }
}
