package io.fenceline.core.replication;

import io.fenceline.driver.Ability;
import io.fenceline.driver.Readiness;
import io.fenceline.kernel.PlanContext;
import io.fenceline.kernel.RequiredStandbys;
import io.fenceline.kernel.SiteEvidence;
import io.fenceline.kernel.StandbyReadiness;
import io.fenceline.model.plan.SiteName;
import io.fenceline.model.plan.Target;
import io.fenceline.model.state.CommitReport;
import java.time.Duration;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Answers "if the owner died now, would a failover lose an acknowledged write?". The status, the
 * dry run, the preview and the metrics all take their answer from here.
 *
 * <p>A change of lag alone is not written to the store. The two lag fields therefore come from the
 * last readiness that was recorded, and describe the standby that is least behind.
 *
 * @param lossless false if that is not proven, which does not mean that something would be lost
 * @param inSync the sites that each hold every acknowledged write. Under an operator's quorum
 *     commit it can be empty in a lossless plan, because the standbys hold them only together
 * @param lagBytes that standby's lag when its readiness was last recorded; null if none has one
 * @param lagSeconds zero while it is within {@code max_lag_bytes} of the owner. Otherwise it has
 *     been outside that, or unable to compare itself with the owner, for at least this long
 */
public record ReplicationStatus(
    String mode,
    boolean lossless,
    List<SiteName> inSync,
    @Nullable Long lagBytes,
    @Nullable Duration lagSeconds) {
  public static final ReplicationStatus UNKNOWN =
      new ReplicationStatus("manual", false, List.of(), null, null);

  private record Lag(@Nullable Long bytes, Duration time) {
    static final Comparator<Lag> ORDER =
        Comparator.comparing((Lag lag) -> lag.bytes == null)
            .thenComparing(Lag::time)
            .thenComparing(lag -> Objects.requireNonNullElse(lag.bytes, 0L));
  }

  public static ReplicationStatus of(PlanContext context) {
    List<SiteName> inSync = List.copyOf(context.state().replication().inSync());
    boolean lossless = !inSync.isEmpty();
    SiteEvidence owner = context.owner().orElse(null);
    if (!RequiredStandbys.isManaged(context) && owner != null) {
      List<Target> workloads = owner.site().workloads(Ability.READINESS);
      lossless =
          !workloads.isEmpty()
              && workloads.stream().allMatch(each -> waitsForSitesAlone(context, each));
      inSync =
          context.nonOwners().stream()
              .map(SiteEvidence::name)
              .filter(
                  site ->
                      !workloads.isEmpty()
                          && workloads.stream().allMatch(each -> waitsFor(context, each, site)))
              .toList();
    }
    Optional<Lag> least =
        context.nonOwners().stream()
            .filter(site -> owner != null && !site.isDecommissioned())
            .flatMap(site -> lag(context, site).stream())
            .min(Lag.ORDER);
    return new ReplicationStatus(
        context.plan().replication().mode().name().toLowerCase(Locale.ROOT),
        lossless,
        inSync,
        least.map(Lag::bytes).orElse(null),
        least.map(Lag::time).orElse(null));
  }

  /** The answer as a phrase for people. Empty for a plan that is not known to replicate. */
  public Optional<String> describe() {
    if (lossless) {
      return Optional.of(
          "a failover would lose nothing"
              + (inSync.isEmpty() ? "" : " (in sync: " + names(inSync) + ")"));
    }
    return mode.equals(UNKNOWN.mode) && lagBytes == null
        ? Optional.empty()
        : Optional.of("a failover could lose the latest writes");
  }

  static String names(Collection<SiteName> sites) {
    return sites.stream().map(SiteName::value).collect(Collectors.joining(", "));
  }

  /** A client that is no site, such as a backup tool, could confirm a commit in a site's place. */
  private static boolean waitsForSitesAlone(PlanContext context, Target workload) {
    CommitReport report = context.state().replication().reports().get(workload.name());
    return report != null
        && report.running()
        && report.needed() > 0
        && report.needed() <= report.eligible()
        && report.eligible() <= confirmers(context, workload).size();
  }

  private static boolean waitsFor(PlanContext context, Target workload, SiteName site) {
    CommitReport report = context.state().replication().reports().get(workload.name());
    List<SiteName> confirmers = confirmers(context, workload);
    return report != null
        && waitsForSitesAlone(context, workload)
        && report.needed() == confirmers.size()
        && confirmers.contains(site);
  }

  /** The ready standbys that the operator's setting lets confirm a commit. */
  private static List<SiteName> confirmers(PlanContext context, Target workload) {
    return context.nonOwners().stream()
        .filter(site -> StandbyReadiness.isStandbyReady(context, site))
        .filter(
            site ->
                StandbyReadiness.counterpart(workload, site.site())
                    .map(standby -> site.of(standby).trusted())
                    .map(sample -> sample.readiness().quorum())
                    .filter(Readiness.CommitQuorum::member)
                    .isPresent())
        .map(SiteEvidence::name)
        .toList();
  }

  private static Optional<Lag> lag(PlanContext context, SiteEvidence site) {
    return site.site().workloads(Ability.READINESS).stream()
        .flatMap(workload -> Stream.ofNullable(site.of(workload).trusted()))
        .filter(sample -> !StandbyReadiness.measuresNoLag(sample))
        .map(
            sample ->
                new Lag(
                    sample.readiness().lagBytes(),
                    StandbyReadiness.isInStep(sample.readiness(), context.plan())
                        ? Duration.ZERO
                        : Duration.ofSeconds(context.age(sample.recorded()).toSeconds())))
        .max(Lag.ORDER);
  }
}
