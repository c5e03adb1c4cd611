package io.fenceline.core.evacuation;

import io.fenceline.core.evacuation.PlanResult.Status;
import io.fenceline.model.command.EvacuationOrder;
import io.fenceline.model.command.Finding;
import io.fenceline.model.command.OperationId;
import io.fenceline.model.command.Origin;
import io.fenceline.model.plan.PlanName;
import io.fenceline.model.plan.SiteName;
import java.time.Instant;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * An evacuation, as the API shows it.
 *
 * @param counts of all its plans
 * @param plans in their order; only those that were asked for
 * @param revision of the store; later changes have higher ones
 */
public record EvacuationStatus(
    OperationId operation,
    Evacuation.State state,
    String detail,
    SiteName from,
    SiteName to,
    String selector,
    boolean planned,
    boolean dryRun,
    int parallel,
    String who,
    String reason,
    String tag,
    Instant began,
    @Nullable Instant ended,
    int total,
    Map<Status, Integer> counts,
    List<Finding> warnings,
    List<Row> plans,
    long revision) {

  /**
   * One plan's result so far.
   *
   * @param to the site that it goes to
   * @param group null for a plan that is revoked only in its turn
   * @param operation the failover that moves it
   */
  public record Row(
      PlanName plan,
      SiteName to,
      int wave,
      @Nullable Integer group,
      Status status,
      boolean revoked,
      @Nullable OperationId operation,
      String dataAtRisk,
      List<Finding> findings) {}

  public static EvacuationStatus of(
      Evacuation evacuation,
      EvacuationManifest manifest,
      Function<PlanName, PlanResult> records,
      Predicate<PlanName> shown,
      long revision) {
    Map<Status, Integer> counts = new EnumMap<>(Status.class);
    List<Row> rows = new ArrayList<>();
    for (EvacuationManifest.Line line : manifest.lines()) {
      PlanResult record = records.apply(line.plan());
      boolean passedOver =
          !evacuation.state().isOpen()
              && record.status() == Status.WAITING
              && record.answer().operation() == null;
      Status status = passedOver ? Status.SKIPPED : record.status();
      counts.merge(status, 1, Integer::sum);
      if (shown.test(line.plan())) {
        rows.add(
            new Row(
                line.plan(),
                line.destination(evacuation.order()),
                line.wave(),
                line.group() == 0 ? null : line.group(),
                status,
                record.revoked(),
                record.answer().operation(),
                record.answer().dataAtRisk(),
                record.findings()));
      }
    }
    Origin origin = evacuation.origin();
    EvacuationOrder order = evacuation.order();
    return new EvacuationStatus(
        origin.id(),
        evacuation.state(),
        evacuation.detail(),
        order.from(),
        order.to(),
        order.selector(),
        order.planned(),
        order.dryRun(),
        order.parallel(),
        origin.who(),
        origin.why(),
        origin.tag(),
        evacuation.began(),
        evacuation.state().isOpen() ? null : evacuation.changed(),
        evacuation.plans(),
        counts,
        evacuation.warnings(),
        rows,
        revision);
  }
}
