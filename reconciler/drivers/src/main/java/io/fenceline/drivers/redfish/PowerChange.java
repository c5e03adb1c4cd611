package io.fenceline.drivers.redfish;

import io.fenceline.driver.Deadline;
import io.fenceline.driver.DeviceException;
import io.fenceline.driver.Outcome;
import io.fenceline.driver.Settings;
import io.fenceline.drivers.support.Text;
import io.fenceline.drivers.support.Waiting;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** One switching of a system, followed until it reads as asked. */
final class PowerChange {
  private static final Duration POLL = Duration.ofMillis(100);
  private static final Duration ASK_AGAIN = Duration.ofSeconds(1);
  private static final Duration POLICY_TIME = Duration.ofSeconds(5);
  private static final int PATCH_ATTEMPTS = 3;

  /** BMCs use these both for "it is so already" and for "not now". */
  private static final Set<Integer> WORTH_WAITING = Set.of(400, 409, 500, 503);

  private final BmcClient bmc;
  private final Settings settings;
  private final Deadline deadline;
  private ComputerSystem system;
  private Deadline nextRequest = Deadline.after(Duration.ZERO);
  private boolean accepted;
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
    String policy = keepOff();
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
    return Waiting.until(
        patience,
        POLL,
        () -> {
          if (reread().power().equals(power)) {
            return true;
          }
          request(resetType);
          return false;
        });
  }

  private void request(String resetType) {
    // A power-on sent while the host is still going down would be lost.
    boolean tooEarly = !resetType.equals("ForceOff") && system.power().startsWith("Powering");
    if (accepted || tooEarly || !nextRequest.expired()) {
      return;
    }
    BmcClient.Reply reply =
        bmc.change(
            "POST", system.resetPath(), Map.of("ResetType", resetType), Optional.empty(), deadline);
    accepted = reply.accepted();
    lastAnswer = "it answered " + resetType + " with " + reply.summary();
    nextRequest = Deadline.after(ASK_AGAIN);
    if (!accepted && !WORTH_WAITING.contains(reply.status())) {
      throw new DeviceException("the BMC refused " + resetType + ": " + reply.summary());
    }
  }

  /** Sets the restore policy. Failing to leaves a transient fence, so it is only remarked on. */
  private String keepOff() {
    if (system.restorePolicy().isEmpty()) {
      return "; the BMC has no standard restore policy";
    }
    if (system.restorePolicy().equals("AlwaysOff")) {
      return "";
    }
    try {
      BmcClient.Reply reply = patchPolicy(Waiting.within(Waiting.shortOf(deadline), POLICY_TIME));
      return reread().restorePolicy().equals("AlwaysOff")
          ? ", and the restore policy set to AlwaysOff"
          : "; the restore policy did not change (" + reply.summary() + ")";
    } catch (DeviceException e) {
      return "; the restore policy could not be set: " + Text.of(e);
    }
  }

  /** A stale ETag is read again. Some BMCs match only the strong form of the weak one they send. */
  private BmcClient.Reply patchPolicy(Deadline limit) {
    Optional<String> etag = system.etag();
    for (int attempt = 1; ; attempt++) {
      BmcClient.Reply reply =
          bmc.change(
              "PATCH", system.path(), Map.of("PowerRestorePolicy", "AlwaysOff"), etag, limit);
      if (reply.status() != 412 || attempt == PATCH_ATTEMPTS) {
        return reply;
      }
      Optional<String> fresh = reread().etag();
      etag =
          fresh.equals(etag)
              ? fresh.map(weak -> weak.replaceFirst("^W/", "").replaceFirst("-gzip\"$", "\""))
              : fresh;
    }
  }

  private ComputerSystem reread() {
    system = ComputerSystem.read(bmc, settings, system.path(), deadline);
    return system;
  }

  private Outcome stuck() {
    return Outcome.failed(
        "the BMC still reports power '" + bmc.quote(system.power()) + "': " + lastAnswer);
  }
}
