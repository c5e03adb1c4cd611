package io.fenceline.core.view;

import static java.util.Objects.requireNonNull;

import io.fenceline.core.command.Finding;
import io.fenceline.core.command.Next;
import io.fenceline.core.command.Seconds;
import io.fenceline.core.evidence.SiteEvidence;
import io.fenceline.core.evidence.Situation;
import io.fenceline.core.judge.Backing;
import io.fenceline.core.judge.Course;
import io.fenceline.core.judge.Disarming;
import io.fenceline.core.plan.SelfFence;
import io.fenceline.core.plan.SiteName;
import io.fenceline.core.state.Arming;
import io.fenceline.core.state.Operation;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** What the status says of self-fencing. */
final class SelfFenceView {
  private SelfFenceView() {}

  static PlanStatus.@Nullable SelfFenceStatus of(Situation situation) {
    SelfFence settings = situation.plan().fencing().selfFence();
    Backing awaited = awaited(situation).orElse(null);
    Arming.Timings timings =
        awaited != null
            ? awaited.timings()
            : Disarming.record(situation).map(Arming::timings).orElse(null);
    if (!settings.enabled() && timings == null) {
      return null;
    }
    return new PlanStatus.SelfFenceStatus(
        timings != null,
        settings.backsFailover(),
        timings == null ? null : timings.after(),
        timings == null ? null : timings.expiry(),
        timings == null ? null : timings.safeWait().orElse(null),
        awaited == null ? null : left(situation, awaited));
  }

  static List<Finding> attention(Situation situation) {
    List<Finding> list = new ArrayList<>();
    awaited(situation)
        .ifPresent(
            backing ->
                list.add(
                    new Finding(
                        Finding.Code.AWAITING_SELF_FENCE,
                        backing.site(),
                        "waiting for "
                            + backing.site()
                            + " to have fenced itself: "
                            + Seconds.of(left(situation, backing))
                            + " left of "
                            + backing.describe(),
                        "wait; or, if "
                            + backing.site()
                            + " is really down: "
                            + Next.attest(situation.name(), backing.site()))));
    situation
        .state()
        .automation()
        .disarmSince()
        .filter(since -> !Disarming.isDone(situation, since))
        .ifPresent(since -> list.add(Disarming.pending(situation)));
    list.addAll(gaps(situation));
    return list;
  }

  /** An owner that should be armed, and says that it cannot be. */
  static List<Finding> gaps(Situation situation) {
    return Disarming.record(situation)
        .filter(arming -> arming.stage() == Arming.Stage.ARMED && arming.trouble() != null)
        .stream()
        .map(
            arming ->
                new Finding(
                    Finding.Code.NOT_ARMED,
                    arming.site(),
                    arming.site() + "'s dead-man switch is not running: " + arming.trouble(),
                    "mend it, and it is tried again"))
        .toList();
  }

  static String ofSwitch(Situation situation, SiteName site) {
    return Disarming.record(situation)
        .filter(arming -> arming.site().equals(site))
        .map(
            arming ->
                arming.trouble() != null
                    ? arming.trouble()
                    : Optional.ofNullable(arming.timings())
                        .map(Arming.Timings::expiry)
                        .map(expiry -> "armed, " + Seconds.of(expiry))
                        .orElse("not armed"))
        .orElse("not armed");
  }

  private static Optional<Backing> awaited(Situation situation) {
    Operation operation = situation.state().operation();
    return operation == null || operation.stage() != Operation.Stage.FENCE
        ? Optional.empty()
        : Backing.of(situation, Course.of(operation))
            .filter(
                backing -> {
                  SiteEvidence site = situation.at(backing.site());
                  return !site.verdict().isFenced()
                      && !site.seenServingSince(operation.stageBegan(), operation.from())
                      && !operation.consent().attestations().containsKey(site.name());
                });
  }

  private static Duration left(Situation situation, Backing backing) {
    Duration left =
        backing
            .length()
            .minus(backing.waited(situation, requireNonNull(situation.state().operation())));
    return left.isNegative() ? Duration.ZERO : Duration.ofMillis(left.toMillis() / 100 * 100);
  }
}
