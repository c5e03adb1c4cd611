package io.fenceline.drivers.postgres;

/**
 * How far a clean stop has come.
 *
 * @param detail what the shutdown is doing or is stuck on, as a clause
 */
record StopResult(StopResult.Kind kind, String detail) {
  enum Kind {
    /** The shutdown checkpoint is written, and no session remains. */
    STOPPED,
    /** The shutdown goes on. Ask again. */
    IN_PROGRESS,
    /** It will not end cleanly by itself, or has crashed. {@link Postmaster#stop} ends it. */
    STUCK
  }
}
