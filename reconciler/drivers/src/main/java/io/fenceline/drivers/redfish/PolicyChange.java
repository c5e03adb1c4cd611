package io.fenceline.drivers.redfish;

import io.fenceline.driver.Deadline;
import io.fenceline.driver.DeviceException;
import io.fenceline.driver.Outcome;
import io.fenceline.driver.Settings;
import io.fenceline.drivers.support.PolicyOutcomes;
import io.fenceline.drivers.support.Text;
import io.fenceline.drivers.support.Waiting;
import java.time.Duration;
import java.util.HashSet;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/** One setting of the restore policy, and its read-back. */
final class PolicyChange {
  private static final Duration POLL = Duration.ofMillis(100);
  private static final int PATCH_ATTEMPTS = 4;
  private static final Set<Integer> WRONG_ETAG = Set.of(412, 428);

  private final BmcClient bmc;
  private final Settings settings;
  private final Dialect dialect;
  private final Deadline limit;
  private RestorePolicy policy;

  private PolicyChange(BmcClient bmc, Settings settings, RestorePolicy policy, Deadline limit) {
    this.bmc = bmc;
    this.settings = settings;
    this.dialect = policy.dialect();
    this.policy = policy;
    this.limit = limit;
  }

  /** Failing leaves a transient fence, so the result is only a remark for the fence's outcome. */
  static String keepOff(
      BmcClient bmc, Settings settings, ComputerSystem system, Deadline deadline) {
    Optional<Dialect> dialect = Dialect.of(system.document());
    if (dialect.isEmpty()) {
      return "; " + RestorePolicy.UNKNOWN;
    }
    if (dialect.get().home == Dialect.Home.BIOS) {
      // A change would wait for a boot, and a BMC may boot the host to apply it.
      return "; the restore policy is " + dialect.get().label() + ", which is left as it is";
    }
    try {
      Deadline limit = RestorePolicy.limit(deadline);
      RestorePolicy policy = RestorePolicy.read(bmc, dialect.get(), system, limit);
      if (policy.staysOff()) {
        return "";
      }
      PolicyChange change = new PolicyChange(bmc, settings, policy, limit);
      String answer = change.make(dialect.get().stayOff);
      return change.policy.staysOff()
          ? ", and the restore policy set to " + dialect.get().stayOff
          : "; the restore policy did not change (" + answer + ")";
    } catch (DeviceException e) {
      return "; the restore policy could not be set: " + Text.of(e);
    }
  }

  /** Sets back a policy that a fence replaced. */
  static Outcome restore(BmcClient bmc, Settings settings, String wanted, Deadline deadline) {
    ComputerSystem system = ComputerSystem.find(bmc, settings, deadline);
    if (!system.power().equals("On")) {
      return PolicyOutcomes.hostIsOff();
    }
    Dialect dialect =
        Dialect.of(system.document()).orElseThrow(() -> new DeviceException(RestorePolicy.UNKNOWN));
    if (dialect.home == Dialect.Home.BIOS) {
      return Outcome.unsupported(dialect.label() + " is never changed: set it in the firmware");
    }
    Deadline limit = Waiting.shortOf(deadline);
    PolicyChange change =
        new PolicyChange(bmc, settings, RestorePolicy.read(bmc, dialect, system, limit), limit);
    String answer = change.policy.value().equals(wanted) ? "" : change.make(wanted);
    return PolicyOutcomes.readBack(wanted, bmc.quote(change.policy.value()), answer);
  }

  /** Leaves the last reading in {@code policy}, and returns what the BMC answered. */
  private String make(String wanted) {
    BmcClient.Reply reply = patch(wanted);
    Optional<Task> task = Task.startedBy(bmc, reply);
    Waiting.until(
        limit,
        POLL,
        () -> {
          task.ifPresent(running -> running.follow(limit));
          return reread().value().equals(wanted) || task.map(Task::ended).orElse(true);
        });
    return reply.summary() + task.map(Task::remark).orElse("");
  }

  private BmcClient.Reply patch(String wanted) {
    Set<String> tried = new HashSet<>();
    Optional<String> etag = policy.holder().etag();
    for (int attempt = 1; ; attempt++) {
      BmcClient.Reply reply = bmc.patch(policy.holder().path(), dialect.patch(wanted), etag, limit);
      if (!WRONG_ETAG.contains(reply.status()) || attempt == PATCH_ATTEMPTS) {
        return reply;
      }
      etag.ifPresent(tried::add);
      etag = forms(reread().holder().etag()).filter(form -> !tried.contains(form)).findFirst();
      if (etag.isEmpty()) {
        return reply;
      }
    }
  }

  /**
   * Some BMCs match only the strong form of the weak ETag that they send, and some no form. The
   * wildcard overwrites nobody's change, since the PATCH has one property.
   */
  private static Stream<String> forms(Optional<String> etag) {
    Optional<String> strong =
        etag.map(weak -> weak.replaceFirst("^W/", "").replaceFirst("-gzip\"$", "\""));
    return Stream.of(etag, strong, Optional.of("*")).flatMap(Optional::stream);
  }

  private RestorePolicy reread() {
    String path = policy.holder().path();
    Resource holder =
        dialect.home == Dialect.Home.SYSTEM
            ? ComputerSystem.read(bmc, settings, path, limit).resource()
            : bmc.getExtra(path, limit);
    policy = RestorePolicy.in(holder, dialect);
    return policy;
  }
}
