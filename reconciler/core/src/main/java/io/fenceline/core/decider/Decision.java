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
 * What to commit, as one transaction. Nothing in it may be acted on before then.
 *
 * @param state the same tick as before when nothing but a reply is to be written
 * @param closed calls to delete, each only if its record is as it was seen
 * @param cancelled standing calls to mark, likewise
 * @param reply the answer to the request, which it consumes
 * @param wakeIn when to decide again if nothing else happens
 * @param rules the names of the rules that changed the state or wanted a call
 */
public record Decision(
    PlanState state,
    List<HistoryEntry> history,
    List<DeviceCall> issued,
    List<DeviceCall> closed,
    List<CallRecord> cancelled,
    @Nullable Reply reply,
    @Nullable Duration wakeIn,
    Set<String> rules) {}
