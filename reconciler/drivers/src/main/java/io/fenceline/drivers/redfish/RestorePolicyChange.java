package io.fenceline.drivers.redfish;

import io.fenceline.driver.Deadline;
import io.fenceline.driver.DeviceException;
import io.fenceline.driver.Outcome;
import io.fenceline.driver.Settings;
import io.fenceline.drivers.redfish.RedfishClient.RedfishResource;
import io.fenceline.drivers.support.Deadlines;
import io.fenceline.drivers.support.DeviceText;
import io.fenceline.drivers.support.RestorePolicyOutcomes;
import java.time.Duration;
import java.util.HashSet;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/** Sets what a host does when mains power returns, and reads it back. */
final class RestorePolicyChange {
  private static final Duration POLL = Duration.ofMillis(100);
  private static final int PATCH_ATTEMPTS = 4;
  private static final Set<Integer> WRONG_ETAG = Set.of(412, 428);

  private final RedfishClient bmc;
  private final Settings settings;
  private final RedfishVendor vendor;
  private final Deadline limit;
  private RedfishRestorePolicy policy;

  private RestorePolicyChange(
      RedfishClient bmc, Settings settings, RedfishRestorePolicy policy, Deadline limit) {
    this.bmc = bmc;
    this.settings = settings;
    this.vendor = policy.vendor();
    this.policy = policy;
    this.limit = limit;
  }

  /**
   * Sets the host to stay off. A failure leaves a transient fence, so the result is only text to
   * add to the fence's outcome.
   */
  static String setToStayOff(
      RedfishClient bmc, Settings settings, RedfishSystem system, Deadline deadline) {
    Optional<RedfishVendor> vendor = RedfishVendor.of(system.document());
    if (vendor.isEmpty()) {
      return "; " + RedfishRestorePolicy.UNKNOWN;
    }
    if (vendor.get().location == RedfishVendor.PolicyLocation.BIOS) {
      // A change would wait for a boot, and a BMC may boot the host to apply it.
      return "; the restore policy is " + vendor.get().label() + ", which is left as it is";
    }
    try {
      Deadline limit = RedfishRestorePolicy.limit(deadline);
      RedfishRestorePolicy policy = RedfishRestorePolicy.read(bmc, vendor.get(), system, limit);
      if (policy.staysOff()) {
        return "";
      }
      RestorePolicyChange change = new RestorePolicyChange(bmc, settings, policy, limit);
      String answer = change.patchAndReadBack(vendor.get().stayOff);
      return change.policy.staysOff()
          ? ", and the restore policy set to " + vendor.get().stayOff
          : "; the restore policy did not change (" + answer + ")";
    } catch (DeviceException e) {
      return "; the restore policy could not be set: " + DeviceText.messageOf(e);
    }
  }

  /** Sets back a policy that a fence replaced. */
  static Outcome restore(RedfishClient bmc, Settings settings, String wanted, Deadline deadline) {
    RedfishSystem system = RedfishSystem.find(bmc, settings, deadline);
    if (!system.power().equals("On")) {
      return RestorePolicyOutcomes.hostIsOff();
    }
    RedfishVendor vendor =
        RedfishVendor.of(system.document())
            .orElseThrow(() -> new DeviceException(RedfishRestorePolicy.UNKNOWN));
    if (vendor.location == RedfishVendor.PolicyLocation.BIOS) {
      return Outcome.unsupported(vendor.label() + " is never changed: set it in the firmware");
    }
    Deadline limit = Deadlines.justBefore(deadline);
    RestorePolicyChange change =
        new RestorePolicyChange(
            bmc, settings, RedfishRestorePolicy.read(bmc, vendor, system, limit), limit);
    String answer = change.policy.value().equals(wanted) ? "" : change.patchAndReadBack(wanted);
    return RestorePolicyOutcomes.readBack(wanted, bmc.quote(change.policy.value()), answer);
  }

  /** Leaves the last reading in {@code policy}, and returns what the BMC answered. */
  private String patchAndReadBack(String wanted) {
    RedfishClient.Reply reply = patch(wanted);
    Optional<RedfishTask> task = RedfishTask.startedBy(bmc, reply);
    Deadlines.pollUntil(
        limit,
        POLL,
        () -> {
          task.ifPresent(running -> running.pollIfDue(limit));
          return reread().value().equals(wanted) || task.map(RedfishTask::ended).orElse(true);
        });
    return reply.summary() + task.map(RedfishTask::remark).orElse("");
  }

  private RedfishClient.Reply patch(String wanted) {
    Set<String> tried = new HashSet<>();
    Optional<String> etag = policy.holder().etag();
    for (int attempt = 1; ; attempt++) {
      RedfishClient.Reply reply =
          bmc.patch(policy.holder().path(), vendor.patch(wanted), etag, limit);
      if (!WRONG_ETAG.contains(reply.status()) || attempt == PATCH_ATTEMPTS) {
        return reply;
      }
      etag.ifPresent(tried::add);
      etag =
          etagVariants(reread().holder().etag()).filter(form -> !tried.contains(form)).findFirst();
      if (etag.isEmpty()) {
        return reply;
      }
    }
  }

  /**
   * Some BMCs match only the strong form of the weak ETag that they send, and some no form. The
   * wildcard overwrites nobody's change, since the PATCH has one property.
   */
  private static Stream<String> etagVariants(Optional<String> etag) {
    Optional<String> strong =
        etag.map(weak -> weak.replaceFirst("^W/", "").replaceFirst("-gzip\"$", "\""));
    return Stream.of(etag, strong, Optional.of("*")).flatMap(Optional::stream);
  }

  private RedfishRestorePolicy reread() {
    String path = policy.holder().path();
    RedfishResource holder =
        vendor.location == RedfishVendor.PolicyLocation.SYSTEM
            ? RedfishSystem.read(bmc, settings, path, limit).resource()
            : bmc.getOptional(path, limit);
    policy = RedfishRestorePolicy.in(holder, vendor);
    return policy;
  }
}
