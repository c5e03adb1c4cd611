package io.fenceline.drivers.redfish;

import io.fenceline.driver.Deadline;
import io.fenceline.driver.DeviceException;
import io.fenceline.driver.Outcome;
import io.fenceline.driver.Settings;
import io.fenceline.drivers.support.Deadlines;
import io.fenceline.drivers.support.DeviceRetries;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** Switches a system on or off, and polls until it reports that power state. */
final class RedfishPowerChange {
  private static final Duration POLL = Duration.ofMillis(100);
  private static final Duration RESEND_INTERVAL = Duration.ofSeconds(1);

  /** BMCs use these statuses both for "already in that state" and for "try again". */
  private static final Set<Integer> RETRYABLE_STATUSES = Set.of(400, 409);

  private final RedfishClient bmc;
  private final Settings settings;
  private final Deadline deadline;
  private RedfishSystem system;
  private Deadline nextRequest = Deadline.after(Duration.ZERO);
  private boolean accepted;
  private Optional<RedfishTask> task = Optional.empty();
  private String lastAnswer = "it was not asked while the power was changing";

  RedfishPowerChange(RedfishClient bmc, Settings settings, Deadline deadline) {
    this.bmc = bmc;
    this.settings = settings;
    this.deadline = deadline;
    this.system =
        DeviceRetries.untilDeadline(deadline, () -> RedfishSystem.find(bmc, settings, deadline));
  }

  /**
   * Cuts the power before it sets the restore policy, so that stopping writes waits for nothing.
   */
  Outcome off() {
    Deadline waitLimit = Deadlines.justBefore(deadline);
    String what = system.power().equals("Off") ? "already off" : "powered off";
    boolean off = reach("Off", "ForceOff", waitLimit);
    String policy = RestorePolicyChange.setToStayOff(bmc, settings, system, deadline);
    return off ? Outcome.done(what + policy) : notReached();
  }

  Outcome on() {
    if (system.power().equals("On")) {
      return Outcome.done("already on");
    }
    return reach("On", system.onType(), Deadlines.justBefore(deadline))
        ? Outcome.done("powered on")
        : notReached();
  }

  private boolean reach(String power, String resetType, Deadline waitLimit) {
    if (system.power().equals(power)) {
      return true;
    }
    return DeviceRetries.untilDeadline(
            deadline,
            () -> {
              request(resetType);
              return Deadlines.pollUntil(
                  waitLimit, POLL, () -> settled(power, resetType, waitLimit));
            })
        && system.power().equals(power);
  }

  /**
   * Whether to stop polling. The BMC's task can end the wait, but only the power state decides the
   * outcome.
   */
  private boolean settled(String power, String resetType, Deadline waitLimit) {
    // A task may fail because the power was as asked already, so the power is read after it.
    boolean failed = task.filter(RedfishTask::failed).isPresent();
    if (reread().power().equals(power) || failed) {
      return true;
    }
    task.ifPresent(running -> running.pollIfDue(waitLimit));
    request(resetType);
    return false;
  }

  private void request(String resetType) {
    // A power-on sent while the host is still going down would be lost.
    boolean tooEarly = !resetType.equals("ForceOff") && system.power().startsWith("Powering");
    if (accepted || tooEarly || !nextRequest.expired()) {
      return;
    }
    RedfishClient.Reply reply = bmc.reset(system.resetPath(), resetType, deadline);
    accepted = reply.accepted();
    task = RedfishTask.startedBy(bmc, reply);
    lastAnswer = "it answered " + resetType + " with " + reply.summary();
    nextRequest = Deadline.after(Collections.max(List.of(RESEND_INTERVAL, reply.retryAfter())));
    if (!accepted && !reply.isTransientError() && !RETRYABLE_STATUSES.contains(reply.status())) {
      throw new DeviceException("the BMC refused " + resetType + ": " + reply.summary());
    }
  }

  private RedfishSystem reread() {
    system = RedfishSystem.read(bmc, settings, system.path(), deadline);
    return system;
  }

  private Outcome notReached() {
    return Outcome.failed(
        "the BMC still reports power '"
            + bmc.quote(system.power())
            + "': "
            + lastAnswer
            + task.map(RedfishTask::remark).orElse(""));
  }
}
