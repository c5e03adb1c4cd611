package io.fenceline.model.state;

import io.fenceline.driver.Outcome;
import io.soabase.recordbuilder.core.RecordBuilder;
import org.jspecify.annotations.Nullable;

/**
 * What one plan records about a power device that other plans use too.
 *
 * @param othersChange identifies the last change that another plan was seen to make to the device
 * @param othersChangeSeen when that change was seen. An earlier reading may show the device before
 *     it
 * @param theirFence how another plan's fence ended; kept until the device has been read again
 * @param wantsPowerOn whether this plan is asking for the host to be powered on
 * @param guardSince set while this plan or another is asking for that
 * @param onGuard whether this plan is ready for the host to be powered on
 */
@RecordBuilder
public record SharedDeviceState(
    String othersChange,
    Tick othersChangeSeen,
    @Nullable Outcome theirFence,
    boolean wantsPowerOn,
    @Nullable Tick guardSince,
    boolean onGuard)
    implements SharedDeviceStateBuilder.With {

  public static final SharedDeviceState NONE = from("");

  public static SharedDeviceState from(String heard) {
    return new SharedDeviceState(heard, Tick.ZERO, null, false, null, false);
  }

  public SharedDeviceState withOthersChange(String news, Tick at, @Nullable Outcome fence) {
    return new SharedDeviceState(news, at, fence, wantsPowerOn, guardSince, onGuard);
  }

  public SharedDeviceState withPowerOnGuard(@Nullable Tick since, boolean ready) {
    return new SharedDeviceState(
        othersChange, othersChangeSeen, theirFence, wantsPowerOn, since, ready);
  }
}
