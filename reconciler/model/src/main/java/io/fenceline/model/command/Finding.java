package io.fenceline.model.command;

import io.fenceline.model.plan.SiteName;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Something that is wrong or missing: a refusal, an obstacle, or a line of the attention list.
 *
 * <p>Programs decide by {@code code}, {@code site} and {@code remedies}. The two texts are only for
 * people, and their wording may change.
 *
 * @param next the remedies as one line of text
 * @param remedies what gets past it, the usual way first
 */
public record Finding(
    Code code, @Nullable SiteName site, String message, String next, List<Remedy> remedies) {

  public Finding {
    // A finding that was stored in format 1 has only the text, which is shown as it is.
    remedies = Objects.requireNonNullElse(remedies, List.of(Remedy.manual(next)));
  }

  public Finding(Code code, @Nullable SiteName site, String message, List<Remedy> remedies) {
    this(code, site, message, String.join("; ", Remedy.lines(remedies)), remedies);
  }

  public Finding(Code code, @Nullable SiteName site, String message, Remedy... remedies) {
    this(code, site, message, List.of(remedies));
  }

  /** This finding with more remedies after its own. */
  public Finding or(List<Remedy> more) {
    return new Finding(
        code, site, message, Stream.concat(remedies.stream(), more.stream()).toList());
  }

  public Finding withRemedies(List<Remedy> others) {
    return new Finding(code, site, message, others);
  }

  /** Whether one of its remedies is of this kind. */
  public boolean offers(Remedy.Action action) {
    return remedies.stream().anyMatch(remedy -> remedy.action() == action);
  }

  public Finding withMessage(String text) {
    return new Finding(code, site, text, next, remedies);
  }

  /** The message and the remedies as one line, for the history and for comments on a forge. */
  public String text() {
    return remedies.isEmpty() ? message : message + ". Next: " + next;
  }

  /** Whether the other tells an operator the same, even if it was stored without typed remedies. */
  public boolean isSameAs(Finding other) {
    return code == other.code
        && Objects.equals(site, other.site)
        && message.equals(other.message)
        && next.equals(other.next);
  }

  /** The kinds, for programs to tell apart. */
  public enum Code {
    // Sites and devices.
    OWES_FENCE,
    SITE_DOWN,
    FENCE_FAILED,
    DRIFT,
    MISWIRED,
    UNPROVEN,
    NODE_SILENT,
    DEVICE_SILENT,
    DEVICE_FAILING,
    SHIELD_DOWN,
    SHIELD_STUCK,
    NOT_READY,
    STANDBY_STOPPED,
    LAGGING,
    DIVERGED,
    PREPARING,
    PROBE_FAILING,
    SHARED_DEVICE,
    DECOMMISSIONED,
    START_GATE_FAILING,
    JOURNAL_UNWRITABLE,
    CANNOT_PROMOTE,
    LAG_UNKNOWN,
    /** On the attention list: repeats a reason for not being able to fail over. */
    CANNOT_FAIL_OVER,
    // Operations.
    CANNOT_HAND_OVER,
    NOT_CARRIED,
    UNARCHIVED,
    CATCH_UP_FAILED,
    UNKNOWN_LOSS,
    QUORUM_UNREAD,
    NOT_IN_SYNC,
    PROMOTION_STUCK,
    OWNER_DOWN,
    OWNER_STOPPED,
    NEEDS_ATTESTATION,
    COOLDOWN,
    PAUSED,
    PENDING,
    FROZEN,
    HALTED,
    // Restarts.
    CANNOT_RESTART,
    RESTART_ORDER,
    RESTART_FAILED,
    COMMITS_WAIT,

    // Replication.
    COMMITS_BLOCKED,
    NONE_IN_SYNC,
    TOO_FEW_IN_SYNC,
    RELAXED,
    REPLICATION_FAILING,
    ROUTE_FAILING,
    // Drills.
    CANNOT_DRILL,
    DRILL_FAILED,
    DRILL_OVERDUE,
    DRILL_COPY_LEFT,
    // Evacuations.
    AWAITING_TURN,
    DEPENDENCY,
    NO_SUCH_EVACUATION,
    // Self-fencing.
    AWAITING_SELF_FENCE,
    NOT_ARMED,
    STILL_ARMED,
    // Refusals.
    NO_SUCH_PLAN,
    NO_SUCH_SITE,
    NO_SUCH_LEVEL,
    STALE_GENERATION,
    NO_SHIELD,
    SEEN_ACTIVE,
    IS_OWNER,
    BUSY,
    WRONG_STATE,
    OBSERVING,
    EXPIRED,
    // The store.
    STORE_FILLING,
    STORE_UNCOMPACTED,
    // The repository.
    ORPHANED,
    HELD,
    NEEDS_APPROVAL,
    MOVE_REFUSED
  }
}
