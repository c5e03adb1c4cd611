package io.fenceline.core.status;

import static java.util.Objects.requireNonNull;

import io.fenceline.core.failover.OwnerChange;
import io.fenceline.core.failover.SelfFenceTimeout;
import io.fenceline.core.selffence.Disarming;
import io.fenceline.kernel.PlanContext;
import io.fenceline.kernel.SiteEvidence;
import io.fenceline.model.command.Finding;
import io.fenceline.model.command.SecondsText;
import io.fenceline.model.plan.SelfFence;
import io.fenceline.model.plan.SiteName;
import io.fenceline.model.state.ArmingRecord;
import io.fenceline.model.state.Operation;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Builds the parts of a plan's status that are about self-fencing, for {@link PlanStatuses}. */
final class SelfFenceStatuses {
  private SelfFenceStatuses() {}

  static PlanStatus.@Nullable SelfFenceStatus of(PlanContext context) {
    SelfFence settings = context.plan().fencing().selfFence();
    SelfFenceTimeout awaited = awaitedTimeout(context).orElse(null);
    ArmingRecord.Timings timings =
        awaited != null
            ? awaited.timings()
            : context.currentArming().map(ArmingRecord::timings).orElse(null);
    if (!settings.enabled() && timings == null) {
      return null;
    }
    return new PlanStatus.SelfFenceStatus(
        timings != null,
        settings.backsFailover(),
        timings == null ? null : timings.after(),
        timings == null ? null : timings.expiry(),
        timings == null ? null : timings.timeUntilSurelyFired().orElse(null),
        awaited == null ? null : remainingWait(context, awaited));
  }

  static List<Finding> attention(PlanContext context) {
    List<Finding> list = new ArrayList<>();
    awaitedTimeout(context)
        .map(
            timeout ->
                StatusFindings.awaitingSelfFence(
                    context.name(), timeout, remainingWait(context, timeout)))
        .ifPresent(list::add);
    context
        .state()
        .automation()
        .disarmSince()
        .filter(since -> !Disarming.isDone(context, since))
        .ifPresent(since -> list.add(Disarming.stillArmed(context)));
    list.addAll(gaps(context));
    return list;
  }

  /**
   * A finding if the owner is armed but its node reports that the dead-man switch is not running.
   */
  static List<Finding> gaps(PlanContext context) {
    return context
        .currentArming()
        .filter(arming -> arming.stage() == ArmingRecord.Stage.ARMED && arming.trouble() != null)
        .stream()
        .map(StatusFindings::deadmanNotRunning)
        .toList();
  }

  static String describeDeadman(PlanContext context, SiteName site) {
    return context
        .currentArming()
        .filter(arming -> arming.site().equals(site))
        .map(
            arming ->
                arming.trouble() != null
                    ? arming.trouble()
                    : Optional.ofNullable(arming.timings())
                        .map(ArmingRecord.Timings::expiry)
                        .map(expiry -> "armed, " + SecondsText.format(expiry))
                        .orElse("not armed"))
        .orElse("not armed");
  }

  /**
   * The time-out that a failover is waiting out, if the old owner has no other proof and no
   * attestation.
   */
  private static Optional<SelfFenceTimeout> awaitedTimeout(PlanContext context) {
    Operation operation = context.state().operation();
    return operation == null || operation.stage() != Operation.Stage.FENCE
        ? Optional.empty()
        : SelfFenceTimeout.of(context, OwnerChange.of(operation))
            .filter(
                timeout -> {
                  SiteEvidence site = context.at(timeout.site());
                  return !site.verdict().isFenced()
                      && !site.seenServingSince(operation.stageBegan(), operation.from())
                      && !operation.consent().attestations().containsKey(site.name());
                });
  }

  private static Duration remainingWait(PlanContext context, SelfFenceTimeout timeout) {
    Duration left =
        timeout
            .length()
            .minus(timeout.elapsed(context, requireNonNull(context.state().operation())));
    return left.isNegative() ? Duration.ZERO : Duration.ofMillis(left.toMillis() / 100 * 100);
  }
}
