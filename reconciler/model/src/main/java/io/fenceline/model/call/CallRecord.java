package io.fenceline.model.call;

import io.fenceline.model.plan.Generation;
import io.fenceline.model.plan.NodeName;
import io.fenceline.model.plan.SiteName;
import io.fenceline.model.plan.Target;
import io.fenceline.model.state.Action;
import io.soabase.recordbuilder.core.RecordBuilder;
import org.jspecify.annotations.Nullable;

/**
 * A device call in the store, with its progress. The leader writes the call; the node that runs it
 * adds its claim and then the result. For a routine check, the node writes the whole record at
 * once.
 *
 * @param claim the process that may be acting on the device. Reads are not claimed
 * @param cancelled whether the leader has told a repeating call to stop
 * @param result how the call ended, or how a repeating call's first attempt did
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

  /** The record of a result that a node reports without having been asked. */
  public static CallRecord report(
      String id,
      SiteName site,
      Target target,
      Action action,
      NodeName node,
      Generation generation,
      CallResult result) {
    return issued(
            new DeviceCall(
                id,
                result.began(),
                generation,
                site,
                target.name(),
                target.role(),
                action,
                node,
                target.timeout(),
                null,
                null,
                false,
                null,
                false))
        .finishedWith(result);
  }

  public CallRecord finishedWith(CallResult last) {
    return new CallRecord(call, claim, cancelled, last, true);
  }
}
