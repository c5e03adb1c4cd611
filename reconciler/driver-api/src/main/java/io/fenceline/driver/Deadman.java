package io.fenceline.driver;

/**
 * A switch that fences its host unless it is renewed in time. Calls come one at a time. Each is
 * done only once the device has confirmed it, and must have no effect after its deadline.
 */
public interface Deadman extends Device {
  /** Starts the switch with its full time-out, or restarts it. */
  Outcome arm(Call call);

  /** Restarts the time-out. Fails if the switch is not running. */
  Outcome renew(Call call);

  /** Stops the switch. Stopping a stopped one is done. */
  Outcome disarm(Call call);

  /**
   * For {@code fenceline doctor}: whether it could be armed, found without starting, renewing or
   * stopping it. Unsupported where only arming would tell.
   */
  default Outcome rehearse(Call call) {
    return Outcome.unsupported("only arming it would show that it works");
  }
}
