package io.fenceline.model.call;

import io.fenceline.model.plan.NodeName;
import io.soabase.recordbuilder.core.RecordBuilder;
import org.jspecify.annotations.Nullable;

/**
 * A call and how far it has got. A routine check's record is written whole by its executor.
 *
 * @param claim who may be acting on it; reads are not claimed
 * @param cancelled whether the leader has told a standing call to stop
 * @param result how it ended, or how a standing call's first attempt did
 */
@RecordBuilder
public record CallRecord(
    DeviceCall call,
    @Nullable Claim claim,
    boolean cancelled,
    @Nullable CallResult result,
    boolean finished)
    implements CallRecordBuilder.With {
  /** One process of one node. */
  public record Claim(NodeName node, String incarnation) {}

  public static CallRecord issued(DeviceCall call) {
    return new CallRecord(call, null, false, null, false);
  }

  public CallRecord finishedWith(CallResult last) {
    return new CallRecord(call, claim, cancelled, last, true);
  }
}
