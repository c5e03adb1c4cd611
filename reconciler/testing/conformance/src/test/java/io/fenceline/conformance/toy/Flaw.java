package io.fenceline.conformance.toy;

import io.fenceline.conformance.toy.Toy.Role;

/** A mistake, how the name of the check that catches it starts, and what that check says. */
enum Flaw {
  NONE(Role.FENCE, "", ""),
  BAD_NAME(Role.FENCE, "the schema", "the driver's name"),
  SCHEMA_NOT_JSON(Role.FENCE, "the schema", "cannot be read"),
  SCHEMA_INVALID(Role.FENCE, "the schema", "breaches of JSON Schema"),
  SCHEMA_REMOTE(Role.FENCE, "the schema", "references"),
  SCHEMA_REFUSES_SETTINGS(Role.FENCE, "the schema", "against settings()"),
  SCHEMA_OPEN(Role.FENCE, "the schema", "unknown key"),
  KIND_OF_NO_SETTING(Role.FENCE, "the schema", "of the kind TIMING"),
  WRONG_ROLE(Role.FENCE, "describe", "the roles"),
  SITE_ONLY_ON_THE_LEADER(Role.FENCE, "describe", "the default place"),
  IMPURE(Role.FENCE, "describe", "a second description"),
  TWO_IDENTITIES(Role.FENCE, "describe", "the identity of"),
  MISSING_ABILITY(Role.FENCE, "describe", "the ability STANDBY"),
  NO_EXPIRY(Role.SWITCH, "describe", "an expiry"),
  PROBE_FENCES(Role.PROBE, "a probe", "NOT_FENCED"),
  NULL_READING(Role.PROBE, "a probe", "the result of check"),
  REPEAT_FAILS(Role.FENCE, "a change", "already off"),
  REPEAT_DISRUPTS(Role.FENCE, "a change", "disruptions after a second FENCE"),
  CLOSE_RELEASES(Role.SWITCH, "a change", "close()"),
  RENEWS_WHEN_STOPPED(Role.SWITCH, "a change", "a renewal after DISARM"),
  UNFENCE_LEAVES_NO_GATE(Role.GATED, "after a reboot", "which installs the gate"),
  INSTALL_PERMITS_A_PRIMARY(Role.GATED, "after a reboot", "of a stopped primary"),
  PRIMARY_PASSES_AS_STANDBY(Role.GATED, "after a reboot", "of a stopped primary"),
  PERMITS_LATE(Role.GATED, "after a reboot", "a late permitPrimary"),
  RESTARTS_WHAT_WAS_STOPPED(Role.GATED, "after a reboot", "a second permitPrimary"),
  INSTALL_BLOCKS_RESTART(Role.GATED, "a gate", "installGate on a running workload"),
  REMOVAL_STARTS(Role.GATED, "a gate", "which starts nothing"),
  ACCEPTS_OLD_LEASE(Role.GATED, "a permit", "from before the fence"),
  POLICY_NOT_REPORTED(Role.POWER, "the restore policy", "Reading.machine"),
  FENCE_KEEPS_POLICY(Role.POWER, "the restore policy", "after a fence"),
  POLICY_NOT_SET(
      Role.POWER, "the restore policy", "staysOffAfterPowerCut() after setRestorePolicy"),
  POLICY_SWITCHES_ON(Role.POWER, "the restore policy", "switches nothing"),
  BELIEVES_ITSELF(Role.FENCE, "a false success", "acknowledged and did not do"),
  SWITCH_UNCONFIRMED(Role.SWITCH, "a false success", "acknowledged and did not do"),
  REFUSAL_IS_FENCED(Role.FENCE, "an echoed", "a refused check"),
  SECRET_IN_DETAIL(Role.SWITCH, "an echoed", "show the secret"),
  SECRET_IN_URL(Role.PROBE, "an echoed", "show the secret"),
  SECRET_IN_BASE64(Role.FENCE, "an echoed", "show the secret"),
  SECRET_IN_CAUSE(Role.FENCE, "an echoed", "show the secret"),
  SECRET_PRINTED(Role.PROBE, "an echoed", "show the secret"),
  SECRET_IN_COMMAND(Role.PROBE, "a probe", "show the secret"),
  LEAVES_PROCESS(Role.PROBE, "a probe", "the process"),
  LEAVES_THREAD(Role.PROBE, "a probe", "the thread"),
  LEAVES_CONNECTION(Role.PROBE, "a probe", "1 open connections"),
  IDLE_THREAD_PER_DEVICE(Role.FENCE, "nothing piles up", "leaves a thread behind"),
  IGNORES_DEADLINE(Role.FENCE, "a hung", "outlived its deadline"),
  OPEN_CONTACTS(Role.FENCE, "a dead", "open failed"),
  SILENCE_IS_FENCED(Role.FENCE, "a dead", "it must be off"),
  SILENCE_IS_DONE(Role.FENCE, "a dead", "isEngaged() after FENCE"),
  SILENT_CHECK_IS_REFUSAL(Role.PROBE, "a dead", "Reading.noAnswer"),
  SILENT_CHANGE_IS_REFUSAL(Role.SWITCH, "a dead", "Outcome.noAnswer");

  final Role role;
  final String check;
  final String complaint;

  Flaw(Role role, String check, String complaint) {
    this.role = role;
    this.check = check;
    this.complaint = complaint;
  }

  boolean outlastsGrace() {
    return name().startsWith("LEAVES_")
        || this == IDLE_THREAD_PER_DEVICE
        || this == IGNORES_DEADLINE;
  }
}
