package io.fenceline.lab.faults;

import java.util.Locale;

/** The plan's {@code replication.mode} during a run. */
enum ReplicationMode {
  MANUAL,
  SYNC,
  STRICT;

  /** Whether Fenceline sets synchronous replication, and so promises to lose no write. */
  boolean isManaged() {
    return this != MANUAL;
  }

  String label() {
    return name().toLowerCase(Locale.ROOT);
  }
}
