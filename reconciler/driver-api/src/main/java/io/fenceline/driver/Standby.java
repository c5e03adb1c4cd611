package io.fenceline.driver;

/** A workload that can follow the owner's. */
public interface Standby extends Device {
  /**
   * Makes the workload a standby of {@link Call#upstream}. It accepts no write at any point, even
   * if the call is cut short. A diverged history is {@link Outcome.Kind#DIVERGED} and left
   * untouched, unless {@code discardDiverged} is set; then a copy of it is kept.
   */
  Outcome standby(Call call, boolean discardDiverged);

  /**
   * What the engine calls in place of {@link #standby}. A driver whose work can take hours returns
   * {@link Outcome#inProgress} after a few seconds, and is called again a second later for as long
   * as the work is wanted. A failover then waits for one short call at most.
   *
   * <p>Work may go on between the calls only if it could do no harm after an unfence, and it must
   * end by itself if the calls stop.
   */
  default Outcome standbyInSteps(Call call, boolean discardDiverged) {
    return standby(call, discardDiverged);
  }

  /**
   * For a workload that reads as {@link Reading#empty}: reserves its storage for a new standby, so
   * that it reads as durably fenced and {@link #standby} can build there. It is called only for an
   * operator's {@code fenceline standby}, and must work without the owner. If the workload turns
   * out to have data, it changes nothing and is done.
   */
  default Outcome sealEmpty(Call call) {
    return Outcome.unsupported("this driver cannot build a standby from nothing");
  }

  /** Says what {@link #standby} would have to do, and changes nothing. */
  StandbyRoute route(Call call);
}
