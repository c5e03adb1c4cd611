package io.fenceline.driver;

/** A workload that can say whether it could take over. */
public interface ReadinessSource extends Device {
  /** Compares this standby with {@link Call#upstream}. */
  Readiness readiness(Call call);
}
