package io.fenceline.model.state;

import io.fenceline.driver.FenceState;
import io.fenceline.driver.Machine;
import io.fenceline.driver.Outcome;
import io.fenceline.driver.Reading;
import io.fenceline.model.plan.SortedCopies;
import io.soabase.recordbuilder.core.RecordBuilder;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * What is recorded about one target.
 *
 * @param configured when its settings last changed. Results of earlier calls are ignored
 * @param evidence its newest reading
 * @param attempts how the last call of each action ended
 * @param latest the newest readiness reading
 * @param trusted the newest readiness reading that was taken while the owner was running
 * @param miswired whether this power target is known to control some other host
 * @param share set for a power device that other plans use too
 * @param lastFenced when its newest FENCED reading began; null if it has had none since its site
 *     last owned the plan
 * @param machine the host that this power target last said it controls, with the restore policy
 *     that the host had before it was fenced
 * @param powerOnPending when a call to power the host on ended, while it may still take effect
 */
@RecordBuilder
public record TargetState(
    Tick configured,
    @Nullable Evidence evidence,
    Map<Action, Attempt> attempts,
    @Nullable ReadinessSample latest,
    @Nullable ReadinessSample trusted,
    boolean miswired,
    @Nullable SharedDeviceState share,
    @Nullable Tick lastFenced,
    @Nullable Machine machine,
    @Nullable Tick powerOnPending)
    implements TargetStateBuilder.With {
  public static final TargetState UNREAD =
      new TargetState(Tick.ZERO, null, Map.of(), null, null, false, null, null, null, null);

  public TargetState {
    attempts = SortedCopies.copyOf(attempts);
  }

  public Reading reading() {
    return evidence == null ? Reading.unknown("not read yet") : evidence.reading();
  }

  public boolean reads(FenceState state) {
    return reading().state() == state;
  }

  public boolean readsEmpty() {
    return reading().qualifier() == Reading.Qualifier.EMPTY;
  }

  public boolean readSince(Tick since) {
    return evidence != null && evidence.began().isAtLeast(since);
  }

  public Optional<Attempt> attempt(Action action) {
    return Optional.ofNullable(attempts.get(action));
  }

  public Optional<Attempt> attemptSince(Action action, Tick since) {
    return attempt(action).filter(attempt -> attempt.began().isAtLeast(since));
  }

  /** When the last call of a kind ended. */
  public Tick ended(Action action) {
    return attempt(action).map(Attempt::ended).orElse(Tick.ZERO);
  }

  /** The start as a standby that was tried since the last fence, if it did not succeed. */
  public Optional<Attempt> failedStart() {
    return attemptSince(Action.START_STANDBY, ended(Action.FENCE))
        .filter(attempt -> !attempt.is(Outcome.Kind.DONE));
  }

  /** When the last change ended. A check that began earlier may have seen the device before it. */
  public Tick lastChanged() {
    return ended(Action.FENCE)
        .max(ended(Action.UNFENCE))
        .max(ended(Action.STANDBY))
        .max(ended(Action.RESTART))
        .max(ended(Action.START_STANDBY))
        .max(ended(Action.SEAL_EMPTY));
  }

  public TargetState withAttempt(Action action, @Nullable Attempt attempt) {
    Map<Action, Attempt> all = new TreeMap<>(attempts);
    all.compute(action, (key, previous) -> attempt);
    return withAttempts(all);
  }

  public TargetState withoutReadiness() {
    return withLatest(null).withTrusted(null);
  }

  public boolean sampledSince(Tick since) {
    return latest != null && latest.began().isAtLeast(since);
  }

  /** This state, marked so that the routine check reads the target again at once. */
  public TargetState outdated() {
    return evidence == null ? this : withEvidence(evidence.withOutdated(true));
  }

  /** Whether a fence may have changed the host's restore policy, and nothing has put it back. */
  public boolean hasPolicyToRestore() {
    return !fencedAt().equals(Tick.ZERO)
        && attemptSince(Action.RESTORE_POLICY, fencedAt())
            .filter(attempt -> attempt.is(Outcome.Kind.DONE))
            .isEmpty();
  }

  /** When it was last fenced or read as fenced. A self-fence leaves only the reading. */
  public Tick fencedAt() {
    return ended(Action.FENCE).max(Objects.requireNonNullElse(lastFenced, Tick.ZERO));
  }
}
