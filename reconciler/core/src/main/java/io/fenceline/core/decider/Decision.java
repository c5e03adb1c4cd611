package io.fenceline.core.decider;

import io.fenceline.model.call.CallRecord;
import io.fenceline.model.call.DeviceCall;
import io.fenceline.model.command.Reply;
import io.fenceline.model.state.HistoryEntry;
import io.fenceline.model.state.PlanState;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The result of one decision. The leader commits it as one transaction, and nothing in it is acted
 * on before that.
 *
 * @param state the new state. Its tick is unchanged if there is nothing to write but a reply
 * @param issued the new device calls
 * @param closed calls to delete, provided that their records have not changed meanwhile
 * @param cancelled repeating calls to stop, on the same condition
 * @param reply the answer to the request, if there is one yet
 * @param wakeIn when to decide again if nothing else happens
 * @param rules the names of the rules that changed the state or asked for a call
 */
public record Decision(
    PlanState state,
    List<HistoryEntry> history,
    List<DeviceCall> issued,
    List<DeviceCall> closed,
    List<CallRecord> cancelled,
    @Nullable Reply reply,
    @Nullable Duration wakeIn,
    Set<String> rules) {

  public Decision withReply(Reply changed) {
    return new Decision(state, history, issued, closed, cancelled, changed, wakeIn, rules);
  }
}
