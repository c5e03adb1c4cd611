package io.fenceline.driver;

/**
 * What a driver says of some of its settings, in {@link Driver#settingKinds}. A setting of no kind
 * is assumed to matter: a commit that changes it may weaken a fence or send a secret elsewhere, so
 * it waits for an admin's approval.
 */
public enum SettingKind {
  /** A time limit. It changes neither what counts as fenced nor where a secret goes. */
  TIMING,
  /**
   * A wrong value makes a workload unreadable, and cannot select another workload. The owner's new
   * value is tested before it applies, so it needs no approval as a change of the fence. It counts
   * only for a target of the workload layer.
   */
  LOCATES_WORKLOAD,
  /**
   * It has no effect on where a secret goes: a user name, for example. This holds for every key of
   * that name, also inside a nested setting.
   */
  NOT_A_DESTINATION,
  /** A secret that is sent nowhere, but decides which servers may receive the other secrets. */
  CERTIFICATE_AUTHORITY,
  /** The address at which the other sites' targets of this driver log in, with their secrets. */
  PEER_HOST,
  /** The port that goes with {@link #PEER_HOST}. */
  PEER_PORT,
  /**
   * For a driver that can be either: a target that has this setting is a shield, and one without it
   * is a fence. So validation requires it for {@code role: shield}, and refuses it otherwise.
   */
  SELECTS_SHIELD,
  /** A flag that turns on a start gate. It is refused on a target that cannot have one. */
  ENABLES_START_GATE,
  /**
   * It selects one part of a device, and the identity is then {@code DEVICE#PART}. A target that
   * leaves it out may mean any part, so it counts as the same device as each of them.
   */
  SELECTS_PART
}
