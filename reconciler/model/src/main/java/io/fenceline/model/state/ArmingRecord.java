package io.fenceline.model.state;

import io.fenceline.model.command.SecondsText;
import io.fenceline.model.plan.Generation;
import io.fenceline.model.plan.SiteName;
import java.time.Duration;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The promise of an owner's node that it will fence its own site if it loses the store. Only that
 * node writes it, and only while its site owns the plan. The leader reads it to know how long to
 * wait for a self-fence.
 *
 * @param generation the grant that the promise is about
 * @param incarnation identifies the process that wrote it
 * @param asOf the tick of the plan's state that the node had seen
 * @param closing whether that process is shutting down
 * @param trouble what is wrong with the dead-man switch, if anything
 */
public record ArmingRecord(
    SiteName site,
    Generation generation,
    String incarnation,
    Tick asOf,
    Stage stage,
    @Nullable Timings timings,
    boolean closing,
    @Nullable String trouble) {

  /** The state of the promise. */
  public enum Stage {
    /** The promise stands, with its timings. */
    ARMED,
    /** The promise is withdrawn, and the switch may still be running. */
    RELEASED,
    /** Nothing is promised, and the switch is stopped. */
    IDLE,
    /** The node has fenced its own site. */
    SELF_FENCED
  }

  /**
   * The timings in force.
   *
   * @param expiry the time-out of a dead-man switch that was confirmed running
   */
  public record Timings(Duration after, @Nullable Duration expiry) {
    /**
     * The time from a node's last heartbeat until its dead-man switch must have fired. The last
     * renewal may be sent after {@code after}, may take a whole time-out to arrive, and then lasts
     * for another. Five percent and a second are added for clock drift.
     */
    public Optional<Duration> timeUntilSurelyFired() {
      return Optional.ofNullable(expiry)
          .map(timeout -> after.plus(timeout.multipliedBy(2)))
          .map(sum -> sum.plus(sum.dividedBy(20)).plusSeconds(1));
    }

    public String describe() {
      return "after "
          + SecondsText.format(after)
          + (expiry == null
              ? ", with no dead-man switch"
              : ", with a dead-man switch of " + SecondsText.format(expiry));
    }
  }

  public boolean isForGrant(@Nullable SiteName owner, @Nullable Generation grant) {
    return site.equals(owner) && generation.equals(grant);
  }

  /** Whether it is about the present owner's grant. */
  public boolean isFor(PlanState state) {
    return isForGrant(state.ownership().owner(), state.generation());
  }
}
