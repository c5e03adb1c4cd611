package io.fenceline.plans.validation;

import io.fenceline.model.plan.MaxLoss;
import io.fenceline.model.plan.Plan;
import io.fenceline.model.plan.PlanName;
import io.fenceline.model.plan.Target;
import io.fenceline.plans.document.ParsedPlan;
import io.fenceline.plans.document.PlanRenderer;
import io.fenceline.plans.yaml.SourcePosition;
import java.time.Duration;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.BinaryOperator;
import java.util.stream.Stream;

/**
 * The loss limits of automatic plans that share a power Device. They fail over together, so each
 * waits for the longest {@code detect_seconds} among them, and that wait counts towards its limit.
 */
final class SharedLossLimits {
  /** The plan that takes longest to detect a failure, of those on a Device. */
  private record Slowest(String device, PlanName plan, Duration detect) {}

  private static final Comparator<Slowest> BY_DETECTION = Comparator.comparing(Slowest::detect);

  private SharedLossLimits() {}

  /**
   * Reports each written limit that is too short, and returns the plans whose default is raised.
   *
   * @param orphans the plans that are still enforced although their files are gone
   */
  static Map<PlanName, Plan> apply(
      Collection<ParsedPlan> drafts, List<Plan> orphans, RepositoryProblems problems) {
    Map<String, Slowest> byDevice = new HashMap<>();
    Stream.concat(drafts.stream().map(ParsedPlan::plan).filter(Objects::nonNull), orphans.stream())
        .forEach(
            plan ->
                devicesOf(plan)
                    .forEach(
                        device ->
                            byDevice.merge(
                                device,
                                new Slowest(device, plan.name(), plan.failover().detect()),
                                BinaryOperator.maxBy(BY_DETECTION))));
    Map<PlanName, Plan> raised = new HashMap<>();
    for (ParsedPlan draft : drafts) {
      Plan plan = draft.plan();
      Slowest slowest =
          plan == null ? null : devicesOf(plan).map(byDevice::get).max(BY_DETECTION).orElse(null);
      if (plan == null || slowest == null || slowest.detect().equals(plan.failover().detect())) {
        continue;
      }
      SourcePosition written = draft.maxLossAt();
      Duration least = MaxLoss.minimumFor(slowest.detect());
      if (written == null) {
        Duration limit = MaxLoss.defaultFor(slowest.detect());
        raised.put(plan.name(), plan.withFailover(plan.failover().withMaxLoss(limit)));
      } else if (plan.failover().maxLoss().compareTo(least) < 0) {
        problems.add(
            draft,
            written,
            "automatic failover could never start within this limit, since it waits for the detect_seconds of plan %s, which shares the Device %s; raise max_loss_seconds to at least %s, or lower that plan's detect_seconds"
                .formatted(
                    slowest.plan(), slowest.device(), PlanRenderer.seconds(least).toPlainString()));
      }
    }
    return raised;
  }

  /** The Devices on which a plan takes part in automatic failovers. */
  private static Stream<String> devicesOf(Plan plan) {
    return plan.retired() || !plan.failover().automatic()
        ? Stream.empty()
        : plan.sites().values().stream()
            .flatMap(site -> site.sharedFences().stream())
            .map(Target::shared);
  }
}
