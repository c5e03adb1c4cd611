package io.fenceline.kernel;

import io.fenceline.driver.Ability;
import io.fenceline.driver.FenceState;
import io.fenceline.model.plan.Site;
import io.fenceline.model.plan.SiteName;
import io.fenceline.model.plan.Target;
import io.fenceline.model.state.Ownership;
import io.fenceline.model.state.ReadinessSample;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The order in which sites are considered wherever Fenceline chooses a destination: in an automatic
 * failover, an evacuation to a zone, a rolling restart, and in advice. It only orders them. Whether
 * a site may be promoted is checked afterwards.
 */
public final class Destinations {
  private Destinations() {}

  /** Among equally safe sites: the owner's zone, then priority, then the in-sync set. */
  public static Comparator<SiteEvidence> byPreference(PlanContext context) {
    Ownership ownership = context.state().ownership();
    SiteName owner = ownership.owner() == null ? ownership.lastOwner() : ownership.owner();
    Site home = owner == null ? null : context.plan().sites().get(owner);
    return Comparator.comparing(
            (SiteEvidence site) -> home == null || !home.sharesZoneWith(site.site()))
        .thenComparing(site -> -site.site().priority())
        .thenComparing(site -> !isInSync(context, site));
  }

  /**
   * The safest sites first, and among those the preferred. A standby that is merely behind is as
   * safe as any, if its driver can catch up from the others before it is promoted.
   *
   * @param attested whether the old owner is attested instead of fenced. A catch-up then cannot
   *     make up for being outside the in-sync set
   */
  public static Comparator<SiteEvidence> bySafety(PlanContext context, boolean attested) {
    return Comparator.comparing(Destinations::looksDown)
        .thenComparing(site -> attested && !isInSync(context, site))
        .thenComparing(site -> lagWithoutCatchUp(context, site))
        .thenComparing(byPreference(context));
  }

  /** The sites that may be chosen, the best first. Those that are not ready come last. */
  public static List<SiteEvidence> bestFirst(
      PlanContext context, List<SiteEvidence> sites, boolean attested) {
    return sites.stream()
        .filter(site -> site.site().isAutomaticCandidate() && !site.isDecommissioned())
        .sorted(
            Comparator.comparing((SiteEvidence site) -> !isReady(context, site))
                .thenComparing(bySafety(context, attested))
                .thenComparing(site -> StandbyReadiness.lagBytes(site).orElse(Long.MAX_VALUE)))
        .toList();
  }

  /**
   * Where advice can say to fail over to from a site: the only other site, or the best ready one.
   * Null if there is neither.
   */
  public static @Nullable SiteName insteadOf(PlanContext context, SiteName site) {
    return insteadOf(context, site, false);
  }

  /** The same, for advice to attest the site. */
  public static @Nullable SiteName insteadOfAttested(PlanContext context, SiteName site) {
    return insteadOf(context, site, true);
  }

  private static @Nullable SiteName insteadOf(
      PlanContext context, SiteName site, boolean attested) {
    List<SiteEvidence> others =
        context.othersThan(site).stream().filter(other -> !other.isDecommissioned()).toList();
    return others.size() == 1
        ? others.get(0).name()
        : bestFirst(context, others, attested).stream()
            .filter(other -> isReady(context, other))
            .map(SiteEvidence::name)
            .findFirst()
            .orElse(null);
  }

  private static boolean isReady(PlanContext context, SiteEvidence site) {
    return !looksDown(site)
        && site.state().preparing() == null
        && (StandbyReadiness.isStandbyReady(context, site) || isInSync(context, site));
  }

  /** A host that is off could be powered on, but it may have gone down with the owner's zone. */
  private static boolean looksDown(SiteEvidence site) {
    return site.nodeIsSilent()
        || site.readsOff()
        || site.site().workloads().stream()
            .anyMatch(workload -> site.of(workload).reads(FenceState.UNKNOWN));
  }

  private static boolean isInSync(PlanContext context, SiteEvidence site) {
    return context.state().replication().inSync().contains(site.name());
  }

  /** The bytes that the site would still lack when it is promoted. */
  private static long lagWithoutCatchUp(PlanContext context, SiteEvidence site) {
    return site.site().workloads(Ability.READINESS).stream()
        .filter(workload -> !workload.can(Ability.REPLICATION))
        .filter(
            workload -> StandbyReadiness.canLoseWrites(context.plan(), workload, site.of(workload)))
        .mapToLong(workload -> lag(site, workload))
        .max()
        .orElse(0);
  }

  private static long lag(SiteEvidence site, Target workload) {
    return Stream.ofNullable(site.of(workload).trusted())
        .map(ReadinessSample::readiness)
        .flatMap(readiness -> Stream.ofNullable(readiness.lagBytes()))
        .findFirst()
        .orElse(Long.MAX_VALUE);
  }
}
