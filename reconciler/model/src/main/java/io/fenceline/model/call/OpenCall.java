package io.fenceline.model.call;

import java.time.Duration;

/** A call in the store, and how long ago this node first saw the record in its present form. */
public record OpenCall(CallRecord record, Duration age) {
  public DeviceCall call() {
    return record.call();
  }
}
