package io.fenceline.app.source;

import io.fenceline.core.command.Seconds;
import io.fenceline.driver.Ability;
import io.fenceline.driver.Description;
import io.fenceline.driver.Driver;
import io.fenceline.driver.Expiry;
import io.fenceline.driver.Place;
import java.time.Duration;
import java.util.List;

/** What one target with the role deadman must satisfy, and how its device is named. */
public final class Switches {
  /** Reports go once a second, and a renewal needs a fresh one and time to land. */
  private static final Duration LEAST_EXPIRY = Duration.ofSeconds(3);

  private static final String PART = "deadman/";
  private static final List<String> FOREIGN_KEYS =
      List.of("layer", "level", "required", "unfence_on", "policy", "mode", "ports", "allow");

  private Switches() {}

  /** The identity of the switch inside a device, which is not that of its fence. */
  static String partOf(String device) {
    return PART + device;
  }

  /** The device that a switch is part of; any other device is its own. */
  public static String housing(String device) {
    return device.startsWith(PART) ? device.substring(PART.length()) : device;
  }

  static boolean hasOnlyItsOwnFields(Field target) {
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

  static boolean isUsable(Field target, Driver driver, Description description) {
    Expiry expiry = description.expiry();
    if (expiry == null || !description.abilities().contains(Ability.DEADMAN)) {
      target
          .get("role")
          .report(
              "with these settings the %s driver is no dead-man switch; use exec, ipmi or watchdog, with \"expires_seconds\" under \"with\""
                  .formatted(driver.name()));
      return false;
    }
    // The built-in drivers' schemas say so first; another driver's may not.
    if (expiry.after().compareTo(LEAST_EXPIRY) < 0) {
      target
          .get("with")
          .reportAtKey(
              "the switch fires after %s, too soon to be renewed reliably; give it at least %s"
                  .formatted(Seconds.of(expiry.after()), Seconds.of(LEAST_EXPIRY)));
      return false;
    }
    Field timeout = target.get("timeout_seconds");
    if (timeout.seconds().filter(given -> given.compareTo(expiry.after()) >= 0).isPresent()) {
      timeout.report(
          "a renewal must end before the switch fires, after %s; remove timeout_seconds or use at most %s, or else raise expires_seconds above it"
              .formatted(Seconds.of(expiry.after()), Seconds.of(expiry.after().dividedBy(2))));
      return false;
    }
    return true;
  }
}
