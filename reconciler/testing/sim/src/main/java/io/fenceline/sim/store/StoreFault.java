package io.fenceline.sim.store;

/** What goes wrong between a node and the store, counted as it happens. */
public enum StoreFault {
  COMMIT_LANDS_LATE,
  COMMIT_IS_REPEATED,
  REPLY_IS_LOST,
  REPLY_IS_LATE,
  CHANGES_ARE_REPEATED,
  WATCH_BREAKS,
  WATCH_STALLS,
  STORE_IS_LOST
}
