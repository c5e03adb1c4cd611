package io.fenceline.model.state;

import io.fenceline.driver.Outcome;
import io.soabase.recordbuilder.core.RecordBuilder;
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
@RecordBuilder
public record SharedDeviceState(
    String heard,
    Tick heardAt,
    @Nullable Outcome theirFence,
    boolean releasing,
    @Nullable Tick guardSince,
    boolean onGuard)
    implements SharedDeviceStateBuilder.With {

  public static final SharedDeviceState NONE = from("");

  public static SharedDeviceState from(String heard) {
    return new SharedDeviceState(heard, Tick.ZERO, null, false, null, false);
  }

  public SharedDeviceState withOthersChange(String news, Tick at, @Nullable Outcome fence) {
    return new SharedDeviceState(news, at, fence, releasing, guardSince, onGuard);
  }

  public SharedDeviceState withPowerOnGuard(@Nullable Tick since, boolean ready) {
    return new SharedDeviceState(heard, heardAt, theirFence, releasing, since, ready);
  }
}
