package io.fenceline.driver;

/** A workload whose replication needs routine work at every site, such as keeping its slots. */
public interface ReplicationUpkeep extends Replication {
  /**
   * Does what the workload's present role needs for {@link Call#group}. It is called every few
   * seconds, on the owner and on each standby, while the plan is enforced and has a settled owner.
   *
   * <p>It may run beside any other call, or late, and never stops, starts or promotes the workload.
   * It is DONE if nothing is wrong or the workload is not running. A failure becomes an attention
   * item, so its detail must not contain a figure that changes from one call to the next.
   */
  Outcome maintainReplication(Call call);
}
