package io.fenceline.standins.redfish;

/** Ways in which real BMCs differ or fail. */
public enum Quirk {
  /** Acknowledges a power-off and leaves the host on. */
  ACCEPTS_BUT_STAYS_ON,
  /** Acknowledges a power-on and leaves the host off. */
  ACCEPTS_BUT_STAYS_OFF,
  /** Answers 409 to a power-off of a host that is off. */
  CONFLICT_WHEN_OFF,
  /** The host loses power for another reason just before a power-off arrives. */
  GOES_OFF_FIRST,
  /** Answers the next reset with 400 and does nothing; then the quirk ends. */
  NOT_READY_ONCE,
  /** Answers a reset with 202, and carries it out only after the system has been read again. */
  RESETS_AS_TASK,
  /** Does the same with a PATCH. */
  PATCHES_AS_TASK,
  /** A task ends in an exception, with its work undone. */
  TASK_FAILS,
  /** A 202 has no body, only the address of a task monitor. */
  TASK_MONITOR_ONLY,
  /** A task does its work, and cannot be found. */
  TASK_VANISHES,
  /** Shows no restore policy. */
  NO_RESTORE_POLICY,
  /** Answers 401 to any PATCH, and for the BIOS and Power resources. */
  POLICY_NEEDS_PRIVILEGE,
  /** Never answers for the BIOS resource. */
  BIOS_HANGS,
  /** Acknowledges a PATCH and applies nothing. */
  IGNORES_PATCH,
  /** Sends no ETag and asks for none. */
  NO_ETAG,
  /** Sends a weak ETag, and matches only its strong form. */
  WEAK_ETAG,
  /** Takes a PATCH only with {@code If-Match: *}. */
  MATCHES_ONLY_WILDCARD,
  /** Lists a second system, with id {@code 2}, before the wired one. */
  TWO_SYSTEMS,
  /** Lists its systems one to a page. */
  PAGES,
  /** Reports a PowerState that Redfish does not define. */
  ODD_POWER_STATE,
  /** Answers everything with 500. */
  SERVER_ERROR,
  /** Answers everything with a 403 that quotes the login. */
  ECHOES_LOGIN,
  /** Accepts connections and answers nothing. */
  HANGS
}
