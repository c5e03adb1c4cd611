package io.fenceline.driver;

/** A workload that can follow the owner's. */
public interface Standby extends Device {
  /**
   * Makes the workload a standby of {@link Call#upstream}. It accepts no write at any point, even
   * if the call is cut short. A diverged history is {@link Outcome.Kind#DIVERGED} and left
   * untouched, unless {@code discardDiverged} is set; then a copy of it is kept.
   */
  Outcome standby(Call call, boolean discardDiverged);

  /** Says what {@link #standby} would have to do, and changes nothing. */
  StandbyRoute route(Call call);
}
