package io.fenceline.cli.action;

/** How long a command watches the operation that it started. */
public enum WaitMode {
  UNTIL_ACCEPTED,
  UNTIL_BLOCKED,
  UNTIL_ENDED
}
