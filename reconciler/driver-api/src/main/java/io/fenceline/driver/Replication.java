package io.fenceline.driver;

import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;

/** A workload whose history has positions. Only the driver reads a position. */
public interface Replication extends Device {
  /** The end of a fenced workload's history, at or past every write that it acknowledged. */
  Optional<String> position(Call call);

  /**
   * Waits until this standby holds everything up to a position; done only when it does.
   *
   * <p>{@link Call#upstream} is the fenced site that reported the position. It need not be the site
   * that this standby follows, so fetch what is missing from there. The outcome is {@link
   * Outcome.Kind#DIVERGED} if the two histories have split. This call may arrive after a promotion,
   * so it must never stop or change a primary.
   *
   * <p>If that site has {@link StandbyStart}, it may be stopped. Fail at once if something is
   * missing and the site does not answer. It is then started, and this call is made again.
   */
  Outcome reach(Call call, String position);

  /**
   * How much of the history this standby holds: of two standbys of one plan, the one with the
   * greater number would lose less. It asks nothing of the owner, which may be dead. Empty when the
   * workload is not a standby or does not answer.
   */
  OptionalLong progress(Call call);

  /**
   * For {@code fenceline doctor}: the workload's own problems, and its settings. It changes
   * nothing, and is called only after a check has read the workload.
   */
  default Inspection inspect(Call call) {
    return Inspection.NOTHING;
  }

  /**
   * For {@code fenceline doctor}: why it could not follow {@link Call#upstream}, if that site
   * became the owner. It changes nothing, and is called for each other site, whatever its role.
   */
  default List<WorkloadProblem> inspectPeer(Call call) {
    return List.of();
  }
}
