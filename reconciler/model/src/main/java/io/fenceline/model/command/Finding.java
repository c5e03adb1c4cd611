package io.fenceline.model.command;

import io.fenceline.model.plan.SiteName;
import org.jspecify.annotations.Nullable;

/**
 * Something that is wrong or missing: a refusal, an obstacle, or a line of the attention list.
 *
 * @param next the command or act that gets past it
 */
public record Finding(Code code, @Nullable SiteName site, String message, String next) {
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
    LAGGING,
    DIVERGED,
    PREPARING,
    PROBE_FAILING,
    SHARED_DEVICE,
    DECOMMISSIONED,
    START_GATE_FAILING,
    // Operations.
    CATCH_UP_FAILED,
    UNKNOWN_LOSS,
    QUORUM_UNREAD,
    PROMOTION_STUCK,
    OWNER_DOWN,
    OWNER_STOPPED,
    NEEDS_ATTESTATION,
    COOLDOWN,
    PAUSED,
    PENDING,
    FROZEN,
    HALTED,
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
    // The repository.
    ORPHANED,
    HELD,
    NEEDS_APPROVAL,
    MOVE_REFUSED
  }
}
