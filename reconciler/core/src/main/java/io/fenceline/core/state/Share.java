package io.fenceline.core.state;

import io.fenceline.driver.Outcome;
import org.jspecify.annotations.Nullable;

/**
 * A plan's part in a power device that other plans have too.
 *
 * @param heard names the last thing that the others were seen to have done to it
 * @param heardAt a reading that began before this may be from before that
 * @param theirFence how another plan's fence ended, until the device has been read after it
 * @param releasing whether this plan asks for the host to be switched on
 * @param guardSince set while the host may be switched on, for this plan or another
 * @param onGuard whether this plan is then ready for that
 */
public record Share(
    String heard,
    Tick heardAt,
    @Nullable Outcome theirFence,
    boolean releasing,
    @Nullable Tick guardSince,
    boolean onGuard) {

  public static final Share NONE = from("");

  public static Share from(String heard) {
    return new Share(heard, Tick.ZERO, null, false, null, false);
  }

  public Share hearing(String news, Tick at, @Nullable Outcome fence) {
    return new Share(news, at, fence, releasing, guardSince, onGuard);
  }

  public Share withReleasing(boolean value) {
    return new Share(heard, heardAt, theirFence, value, guardSince, onGuard);
  }

  public Share guarding(@Nullable Tick since, boolean ready) {
    return new Share(heard, heardAt, theirFence, releasing, since, ready);
  }
}
