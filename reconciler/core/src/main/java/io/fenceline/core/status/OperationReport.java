package io.fenceline.core.status;

import io.fenceline.model.command.OperationId;
import io.fenceline.model.plan.Generation;
import io.fenceline.model.plan.SiteName;
import io.fenceline.model.state.DataAtRisk;
import io.fenceline.model.state.DrillResult;
import io.fenceline.model.state.HistoryEntry;
import io.fenceline.model.state.HistoryEntry.Event;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One operation on one plan.
 *
 * @param tags its own, and those of the commands that joined it
 * @param commits each that was the accepted one while it ran
 * @param fromItsStart false if its first entries are no longer in the history
 * @param grantedTo null unless it granted the plan
 * @param outage null unless it revoked the plan
 * @param proofs each fence, and the readings on which a grant or an ending rested
 * @param obstacles what it had to wait for
 * @param drill null unless it is a drill that has a result
 */
public record OperationReport(
    OperationId id,
    String what,
    String who,
    String why,
    List<String> tags,
    List<String> commits,
    Instant began,
    @Nullable Instant ended,
    boolean fromItsStart,
    Outcome outcome,
    String result,
    @Nullable SiteName grantedTo,
    Generation generation,
    @Nullable Outage outage,
    @Nullable DataAtRisk dataAtRisk,
    List<Entry> proofs,
    List<Entry> attestations,
    List<Entry> lossAcceptances,
    List<Debt> debts,
    List<Entry> obstacles,
    @Nullable DrillResult drill) {

  /** How it ended. */
  public enum Outcome {
    COMPLETED,
    FAILED,
    /** A drill that was ended before it had a result. */
    CANCELLED,
    UNFINISHED
  }

  /** One entry of the history. */
  public record Entry(
      Instant at,
      Event event,
      @Nullable SiteName site,
      String who,
      String why,
      String message,
      List<String> readings) {
    static Entry of(HistoryEntry entry) {
      return new Entry(
          entry.at(),
          entry.event(),
          entry.site(),
          entry.who(),
          entry.why(),
          entry.message(),
          entry.evidence());
    }
  }

  /**
   * A fence that the operation left owing.
   *
   * @param cleared the entry that cleared it, even in a later operation; null while it is owed
   */
  public record Debt(Entry recorded, @Nullable Entry cleared) {}
}
