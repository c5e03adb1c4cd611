package io.fenceline.sim.promises;

import java.util.Locale;
import java.util.function.Supplier;

/** What a simulation checks. The first nine are the product's promises, in their order. */
public enum Promise {
  ONE_WRITER,
  SILENCE_PROVES_NOTHING,
  NO_WAIVER,
  THE_OWNER_IS_SAFE,
  GENERATIONS_ONLY_RISE,
  GIT_CANNOT_HURT,
  A_REMEDY_IS_NAMED,
  NO_WRITE_IS_LOST_SILENTLY,
  THE_DRY_RUN_IS_TRUE,
  NO_NEEDLESS_OUTAGE,
  NO_STALE_LEASE,
  A_PLANNED_FAILOVER_LOSES_NOTHING,
  THE_IN_SYNC_SET_IS_TRUE,
  COMMITS_WAIT_AS_THE_PLAN_SAYS,
  A_NEEDED_SHIELD_IS_UP,
  A_ROUTE_FOLLOWS_THE_OWNER,
  A_HOLD_ENDS,
  AN_ARMED_SWITCH_FIRES,
  A_LOST_STORE_FREEZES,
  AN_UNENFORCED_PLAN_IS_UNTOUCHED,
  AN_OPERATION_ENDS_ONCE,
  AN_EVACUATION_KEEPS_ITS_ORDER,
  AN_EVACUATION_MOVES_ONLY_WHAT_WAS_ASKED,
  A_PASSED_DRILL_IS_TRUE,
  NO_COPY_IS_FORGOTTEN,
  ONE_DRILL_AT_A_TIME,
  A_FAILOVER_NEVER_WAITS_FOR_A_DRILL,
  NOTHING_SPINS,
  NOTHING_HALTS,
  A_RECORD_READS_AS_WRITTEN,
  A_SECOND_WRITER_IS_NOTICED,
  THE_FINAL_STATUS_IS_TRUE;

  public void require(boolean holds, Supplier<String> otherwise) {
    if (!holds) {
      throw broken(otherwise.get());
    }
  }

  public BrokenPromiseException broken(String detail) {
    return new BrokenPromiseException(this, detail);
  }

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT).replace('_', ' ');
  }
}
