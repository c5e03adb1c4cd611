package io.fenceline.sim.world;

/** Why a promise is not checked at a site. A campaign prints how many checks each one skipped. */
public enum Waiver {
  /** A device lied, a call landed late, an attestation was false, or the store was lost unseen. */
  BROKEN_ASSUMPTION,
  PROMOTED_BY_HAND,
  /** Someone released the owner's commits from their standbys. */
  SETTING_CHANGED_BY_HAND,
  /** {@code relax --local} was run on the owner's host, and the store has not heard of it yet. */
  RELAXED_LOCALLY,
  /** It was a primary outside the plan, and a commit brought it in. */
  JOINED_AS_PRIMARY,
  /** Its driver has no start gate, or the plan was not enforced when the host last ran. */
  BOOTED_WITHOUT_GATE,
  /** The failover waited for a self-fence that was armed for the revoked grant. */
  ARMED_SELF_FENCE,
  /** A workload with no positions repeated a lag that it could no longer measure. */
  STALE_LAG
}
