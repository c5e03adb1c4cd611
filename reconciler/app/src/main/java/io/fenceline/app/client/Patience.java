package io.fenceline.app.client;

/** How long a command stays with the operation that it started. */
public enum Patience {
  UNTIL_ACCEPTED,
  UNTIL_BLOCKED,
  UNTIL_ENDED
}
