package io.fenceline.conformance;

import io.fenceline.driver.Call;
import io.fenceline.driver.Deadman;
import io.fenceline.driver.Device;
import io.fenceline.driver.Fence;
import io.fenceline.driver.FenceState;
import io.fenceline.driver.Outcome;

/** A call that changes a device. */
enum DeviceChange {
  FENCE(true),
  UNFENCE(false),
  ARM(true),
  RENEW(true),
  DISARM(false);

  /** What {@link DriverConformance#isEngaged} says once it is made. */
  final boolean engages;

  DeviceChange(boolean engages) {
    this.engages = engages;
  }

  Outcome make(Device device, Call call) {
    return switch (this) {
      case FENCE -> ((Fence) device).fence(call);
      case UNFENCE -> ((Fence) device).unfence(call);
      case ARM -> ((Deadman) device).arm(call);
      case RENEW -> ((Deadman) device).renew(call);
      case DISARM -> ((Deadman) device).disarm(call);
    };
  }

  FenceState reads() {
    return engages ? FenceState.FENCED : FenceState.NOT_FENCED;
  }
}
