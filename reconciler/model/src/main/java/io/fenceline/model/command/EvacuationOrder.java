package io.fenceline.model.command;

import io.fenceline.model.plan.Generation;
import io.fenceline.model.plan.Plan;
import io.fenceline.model.plan.Selector;
import io.fenceline.model.plan.Site;
import io.fenceline.model.plan.SiteName;
import io.soabase.recordbuilder.core.RecordBuilder;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * What an evacuation is asked to do.
 *
 * @param from a site or a zone. So are {@code to} and each of {@code attested}
 * @param selector as {@link Selector} writes it
 * @param maxLossBytes the most that any one plan may be known to lack
 * @param parallel how many plans may be on their way at once
 */
@RecordBuilder
public record EvacuationOrder(
    SiteName from,
    SiteName to,
    String selector,
    boolean planned,
    boolean dryRun,
    boolean acceptDataLoss,
    @Nullable Long maxLossBytes,
    List<SiteName> attested,
    String attestReason,
    int parallel,
    boolean acceptUnknownLoss)
    implements EvacuationOrderBuilder.With {

  public static final int DEFAULT_PARALLEL = 16;
  public static final int MAX_PARALLEL = 1000;

  /** An unplanned evacuation of every plan, which attests nothing and accepts no loss. */
  public static EvacuationOrder of(SiteName from, SiteName to) {
    return EvacuationOrderBuilder.builder()
        .from(from)
        .to(to)
        .selector("")
        .attested(List.of())
        .attestReason("")
        .parallel(DEFAULT_PARALLEL)
        .build();
  }

  public EvacuationOrder withAttestation(List<SiteName> sitesDown, String reason) {
    return withAttested(sitesDown).withAttestReason(reason);
  }

  /** Whether this order has the same sites and selector as the other. Its options may differ. */
  public boolean isRerunOf(EvacuationOrder other) {
    return from.equals(other.from)
        && to.equals(other.to)
        && Set.copyOf(Selector.parse(selector).terms())
            .equals(Set.copyOf(Selector.parse(other.selector).terms()));
  }

  /** Whether the order applies to a plan, provided that the evacuated site owns it. */
  public boolean covers(Plan plan) {
    return !sources(plan).isEmpty() && Selector.parse(selector).matches(plan);
  }

  /**
   * The sites of a plan that are evacuated. A name that is both a site's and a zone's means the
   * zone, unless the destination is a site of that zone.
   */
  public List<SiteName> sources(Plan plan) {
    List<SiteName> zone = plan.sitesIn(from.value()).stream().map(Site::name).toList();
    return plan.sites().containsKey(from) && (!zone.contains(from) || zone.contains(to))
        ? List.of(from)
        : zone;
  }

  /** The site of this name if the plan has one, and otherwise the sites of that zone. */
  public static List<SiteName> sitesNamed(SiteName name, Plan plan) {
    return plan.sites().containsKey(name)
        ? List.of(name)
        : plan.sitesIn(name.value()).stream().map(Site::name).toList();
  }

  /** One plan's failover. An attested site that the plan does not have is left out. */
  public Command.Failover failover(
      Plan plan, SiteName destination, Generation expected, boolean asDryRun) {
    return Command.Failover.to(destination)
        .withPlanned(planned)
        .withDryRun(asDryRun)
        .withExpectedGeneration(expected)
        .withAcceptDataLoss(acceptDataLoss)
        .withAttestation(
            attested.stream().flatMap(name -> sitesNamed(name, plan).stream()).distinct().toList(),
            attestReason)
        .withAcceptUnknownLoss(acceptUnknownLoss);
  }
}
