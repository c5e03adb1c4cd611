package io.fenceline.model.state;

import io.fenceline.model.command.SecondsText;
import io.fenceline.model.plan.Generation;
import io.fenceline.model.plan.SiteName;
import java.time.Duration;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * What an owner's node has promised about its self-fence. Only that node writes it, and only while
 * its site holds the grant.
 *
 * @param generation the grant that it is about
 * @param incarnation the process that wrote it
 * @param asOf the tick of the state that it answers
 * @param closing whether that process is shutting down
 * @param trouble why the dead-man switch is not doing as it should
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

  /** How far it is armed. */
  public enum Stage {
    /** The promise stands, with its timings. */
    ARMED,
    /** The promise is withdrawn, and the switch may still be running. */
    RELEASED,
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
     * From a report until the switch must have fired: the last renewal may be sent at {@code
     * after}, and land a whole time-out late. The rest is for clocks that drift.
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
              : ", with a switch of " + SecondsText.format(expiry));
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
