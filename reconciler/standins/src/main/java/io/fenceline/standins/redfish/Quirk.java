package io.fenceline.standins.redfish;

/** Ways in which real BMCs differ or fail. */
public enum Quirk {
  /** Acknowledges a power-off and leaves the host on. */
  ACCEPTS_BUT_STAYS_ON,
  /** Answers 409 to a power-off of a host that is off. */
  CONFLICT_WHEN_OFF,
  /** The host loses power for another reason just before a power-off arrives. */
  GOES_OFF_FIRST,
  /** Answers the next reset with 400 and does nothing; then the quirk ends. */
  NOT_READY_ONCE,
  /** Answers a reset with 202, and carries it out only after the system has been read again. */
  RESETS_AS_TASK,
  /** Has no PowerRestorePolicy. */
  NO_RESTORE_POLICY,
  /** Acknowledges a PATCH and applies nothing. */
  IGNORES_PATCH,
  /** Sends no ETag and asks for none. */
  NO_ETAG,
  /** Sends a weak ETag, and matches only its strong form. */
  WEAK_ETAG,
  /** Lists a second system, with id {@code 2}, before the wired one. */
  TWO_SYSTEMS,
  /** Reports a PowerState that Redfish does not define. */
  ODD_POWER_STATE,
  /** Answers everything with 500. */
  SERVER_ERROR,
  /** Accepts connections and answers nothing. */
  HANGS
}
