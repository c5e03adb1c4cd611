package io.fenceline.plans.document;

import io.fenceline.driver.Ability;
import io.fenceline.driver.Description;
import io.fenceline.driver.Driver;
import io.fenceline.driver.Expiry;
import io.fenceline.driver.Place;
import io.fenceline.model.command.SecondsText;
import io.fenceline.plans.schema.YamlField;
import java.time.Duration;
import java.util.List;

/**
 * Checks a target with {@code role: deadman}, and names its device. A BMC can be both a power fence
 * and a dead-man switch, so the switch gets an identity of its own.
 */
public final class DeadmanTargets {
  /**
   * A renewal needs a fresh heartbeat, which may take a second, and then time to reach the device.
   */
  private static final Duration MIN_EXPIRY = Duration.ofSeconds(3);

  private static final String DEADMAN_PREFIX = "deadman/";
  private static final List<String> FOREIGN_KEYS =
      List.of("layer", "level", "required", "unfence_on", "policy", "mode", "ports", "allow");

  private DeadmanTargets() {}

  /** The identity of the switch inside a device, which is not that of its fence. */
  static String deadmanIn(String device) {
    return DEADMAN_PREFIX + device;
  }

  /** The device that contains a dead-man switch. Any other identity is returned unchanged. */
  public static String hostDevice(String device) {
    return device.startsWith(DEADMAN_PREFIX) ? device.substring(DEADMAN_PREFIX.length()) : device;
  }

  static boolean hasOnlyItsOwnFields(YamlField target) {
    List<String> foreign =
        FOREIGN_KEYS.stream().filter(key -> target.get(key).isPresent()).toList();
    foreign.forEach(
        key ->
            target
                .get(key)
                .reportAtKey(
                    "a dead-man switch is neither a fence nor a shield, so it has no \"%s\"; remove it"
                        .formatted(key)));
    if (target.get("run_on").choice(Place.class).orElse(Place.SITE) != Place.SITE) {
      target
          .get("run_on")
          .report(
              "a dead-man switch must fire when its own site's node stops renewing it, so the leader cannot run it; remove run_on");
      return false;
    }
    return foreign.isEmpty();
  }

  static boolean isUsable(YamlField target, Driver driver, Description description) {
    Expiry expiry = description.expiry();
    if (expiry == null || !description.abilities().contains(Ability.DEADMAN)) {
      target
          .get("role")
          .report(
              "with these settings the %s driver is not a dead-man switch; choose one from fenceline drivers, with \"expires_seconds\" under \"with\""
                  .formatted(driver.name()));
      return false;
    }
    // The built-in drivers' schemas refuse this already, but a plug-in's may not.
    if (expiry.after().compareTo(MIN_EXPIRY) < 0) {
      target
          .get("with")
          .reportAtKey(
              "the switch fires after %s, too soon to be renewed reliably; give it at least %s"
                  .formatted(SecondsText.format(expiry.after()), SecondsText.format(MIN_EXPIRY)));
      return false;
    }
    YamlField timeout = target.get("timeout_seconds");
    if (timeout.seconds().filter(given -> given.compareTo(expiry.after()) >= 0).isPresent()) {
      timeout.report(
          "a renewal must end before the switch fires, after %s; remove timeout_seconds or use at most %s, or else raise expires_seconds above it"
              .formatted(
                  SecondsText.format(expiry.after()),
                  SecondsText.format(expiry.after().dividedBy(2))));
      return false;
    }
    return true;
  }
}
