package io.fenceline.model.command;

import io.fenceline.model.plan.Generation;
import io.fenceline.model.plan.Plan;
import io.fenceline.model.plan.Selector;
import io.fenceline.model.plan.SiteName;
import io.soabase.recordbuilder.core.RecordBuilder;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * What an evacuation is asked to do.
 *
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
    return plan.sites().containsKey(from) && Selector.parse(selector).matches(plan);
  }

  /** One plan's failover. An attested site that the plan does not have is left out. */
  public Command.Failover failover(Plan plan, Generation expected, boolean asDryRun) {
    return Command.Failover.to(to)
        .withPlanned(planned)
        .withDryRun(asDryRun)
        .withExpectedGeneration(expected)
        .withAcceptDataLoss(acceptDataLoss)
        .withAttestation(attested.stream().filter(plan.sites()::containsKey).toList(), attestReason)
        .withAcceptUnknownLoss(acceptUnknownLoss);
  }
}
