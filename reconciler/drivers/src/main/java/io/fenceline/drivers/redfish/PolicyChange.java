package io.fenceline.drivers.redfish;

import io.fenceline.driver.Deadline;
import io.fenceline.driver.DeviceException;
import io.fenceline.driver.Settings;
import io.fenceline.drivers.support.Text;
import io.fenceline.drivers.support.Waiting;
import java.time.Duration;
import java.util.HashSet;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/** One setting of the restore policy to stay off, and its read-back. */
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
      return policy.staysOff() ? "" : new PolicyChange(bmc, settings, policy, limit).make();
    } catch (DeviceException e) {
      return "; the restore policy could not be set: " + Text.of(e);
    }
  }

  private String make() {
    BmcClient.Reply reply = patch();
    Optional<Task> task = Task.startedBy(bmc, reply);
    Waiting.until(
        limit,
        POLL,
        () -> {
          task.ifPresent(running -> running.follow(limit));
          return reread().staysOff() || task.map(Task::ended).orElse(true);
        });
    return policy.staysOff()
        ? ", and the restore policy set to " + dialect.stayOff
        : "; the restore policy did not change ("
            + reply.summary()
            + task.map(Task::remark).orElse("")
            + ")";
  }

  private BmcClient.Reply patch() {
    Set<String> tried = new HashSet<>();
    Optional<String> etag = policy.holder().etag();
    for (int attempt = 1; ; attempt++) {
      BmcClient.Reply reply =
          bmc.patch(policy.holder().path(), dialect.stayOffPatch(), etag, limit);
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
