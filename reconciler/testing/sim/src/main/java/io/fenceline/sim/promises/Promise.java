package io.fenceline.sim.promises;

import java.util.Locale;
import java.util.function.Supplier;

/** What a simulation checks. The first eight are the product's promises, in their order. */
public enum Promise {
  ONE_WRITER,
  SILENCE_PROVES_NOTHING,
  NO_WAIVER,
  THE_OWNER_IS_SAFE,
  GENERATIONS_ONLY_RISE,
  GIT_CANNOT_HURT,
  A_WAY_OUT_IS_NAMED,
  NO_WRITE_IS_LOST_SILENTLY,
  NO_NEEDLESS_OUTAGE,
  NO_STALE_LEASE,
  A_PLANNED_FAILOVER_LOSES_NOTHING,
  A_NEEDED_SHIELD_STANDS,
  AN_ARMED_SWITCH_FIRES,
  A_LOST_STORE_FREEZES,
  HANDS_OFF,
  AN_OPERATION_ENDS_ONCE,
  AN_EVACUATION_KEEPS_ITS_ORDER,
  AN_EVACUATION_IS_NO_SURPRISE,
  NOTHING_SPINS,
  NOTHING_HALTS,
  A_RECORD_READS_AS_WRITTEN,
  A_SECOND_WRITER_IS_NOTICED,
  REST_IS_TRUE;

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
