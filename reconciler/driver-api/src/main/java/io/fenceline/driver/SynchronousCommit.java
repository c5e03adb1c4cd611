package io.fenceline.driver;

/**
 * A workload whose commits can wait for its standbys. The engine decides which sites they wait for,
 * and in what order that changes. Every call of such a workload has a {@link Call#group}.
 *
 * <p>{@link Fence#unfence} has one more duty. Unless the workload already runs as a primary, it
 * puts {@link ReplicationGroup#required} in force before the first write. It leaves a running
 * primary's setting alone.
 */
public interface SynchronousCommit extends Replication {
  /**
   * Reads a running primary, and changes nothing. It is called several times a second.
   *
   * @throws DeviceException if the workload is not a running primary
   */
  CommitState readCommits(Call call);

  /**
   * Makes a running primary's commits wait for every site in {@link ReplicationGroup#required}, and
   * for no other. If that is null, it puts the operator's own setting back. The setting outlasts a
   * restart.
   *
   * <p>It is DONE only once no commit can be acknowledged any more without those sites. It then
   * also has written something to the log, so that only a standby that is alive can confirm all of
   * it. Getting there may take several calls: each returns within a fraction of a second, as {@link
   * Outcome.Kind#IN_PROGRESS}. Commits stop waiting for a dropped site at the first call.
   *
   * <p>It fails, and changes nothing, if a fence of the workload has begun. Waiting commits would
   * otherwise be acknowledged by a primary that is about to be replaced.
   */
  Outcome applyRequired(Call call);
}
