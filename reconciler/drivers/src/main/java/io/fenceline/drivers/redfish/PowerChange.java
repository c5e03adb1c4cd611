package io.fenceline.drivers.redfish;

import io.fenceline.driver.Deadline;
import io.fenceline.driver.DeviceException;
import io.fenceline.driver.Outcome;
import io.fenceline.driver.Settings;
import io.fenceline.drivers.support.Waiting;
import java.time.Duration;
import java.util.Optional;
import java.util.Set;

/** One switching of a system, followed until it reads as asked. */
final class PowerChange {
  private static final Duration POLL = Duration.ofMillis(100);
  private static final Duration ASK_AGAIN = Duration.ofSeconds(1);

  /** BMCs use these both for "it is so already" and for "not now". */
  private static final Set<Integer> WORTH_WAITING = Set.of(400, 409, 500, 503);

  private final BmcClient bmc;
  private final Settings settings;
  private final Deadline deadline;
  private ComputerSystem system;
  private Deadline nextRequest = Deadline.after(Duration.ZERO);
  private boolean accepted;
  private Optional<Task> task = Optional.empty();
  private String lastAnswer = "it was not asked while the power was changing";

  PowerChange(BmcClient bmc, Settings settings, Deadline deadline) {
    this.bmc = bmc;
    this.settings = settings;
    this.deadline = deadline;
    this.system = ComputerSystem.find(bmc, settings, deadline);
  }

  /** The power goes first: stopping writes must not wait for a setting. */
  Outcome off() {
    Deadline patience = Waiting.shortOf(deadline);
    String what = system.power().equals("Off") ? "already off" : "powered off";
    boolean off = reach("Off", "ForceOff", patience);
    String policy = PolicyChange.keepOff(bmc, settings, system, deadline);
    return off ? Outcome.done(what + policy) : stuck();
  }

  Outcome on() {
    if (system.power().equals("On")) {
      return Outcome.done("already on");
    }
    return reach("On", system.onType(), Waiting.shortOf(deadline))
        ? Outcome.done("powered on")
        : stuck();
  }

  private boolean reach(String power, String resetType, Deadline patience) {
    if (system.power().equals(power)) {
      return true;
    }
    request(resetType);
    return Waiting.until(patience, POLL, () -> settled(power, resetType, patience))
        && system.power().equals(power);
  }

  /** Whether there is no more to wait for. Only the power says how it ended, never the task. */
  private boolean settled(String power, String resetType, Deadline patience) {
    // A task may fail because the power was as asked already, so the power is read after it.
    boolean failed = task.filter(Task::failed).isPresent();
    if (reread().power().equals(power) || failed) {
      return true;
    }
    task.ifPresent(running -> running.follow(patience));
    request(resetType);
    return false;
  }

  private void request(String resetType) {
    // A power-on sent while the host is still going down would be lost.
    boolean tooEarly = !resetType.equals("ForceOff") && system.power().startsWith("Powering");
    if (accepted || tooEarly || !nextRequest.expired()) {
      return;
    }
    BmcClient.Reply reply = bmc.reset(system.resetPath(), resetType, deadline);
    accepted = reply.accepted();
    task = Task.startedBy(bmc, reply);
    lastAnswer = "it answered " + resetType + " with " + reply.summary();
    nextRequest = Deadline.after(ASK_AGAIN);
    if (!accepted && !WORTH_WAITING.contains(reply.status())) {
      throw new DeviceException("the BMC refused " + resetType + ": " + reply.summary());
    }
  }

  private ComputerSystem reread() {
    system = ComputerSystem.read(bmc, settings, system.path(), deadline);
    return system;
  }

  private Outcome stuck() {
    return Outcome.failed(
        "the BMC still reports power '"
            + bmc.quote(system.power())
            + "': "
            + lastAnswer
            + task.map(Task::remark).orElse(""));
  }
}
