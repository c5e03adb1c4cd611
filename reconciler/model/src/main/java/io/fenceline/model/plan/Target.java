package io.fenceline.model.plan;

import static java.util.Objects.requireNonNull;

import io.fenceline.driver.Ability;
import io.fenceline.driver.Expiry;
import io.fenceline.driver.Layer;
import io.fenceline.driver.Place;
import io.fenceline.driver.Settings;
import java.time.Duration;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * Something that a driver can fence, unfence and check.
 *
 * @param device the device's identity, with its node where that matters; no other plan has it,
 *     unless it is shared
 * @param credentialKeys the settings that only grant access
 * @param shield present exactly when the role is {@link Role#SHIELD}
 * @param expiry present exactly when the role is {@link Role#DEADMAN}
 * @param shared the name of the Device document that it comes from, which other plans may use too
 */
public record Target(
    TargetName name,
    Role role,
    String driver,
    Settings settings,
    Layer layer,
    int level,
    boolean required,
    Place runOn,
    Place unfenceOn,
    Duration timeout,
    String device,
    Set<Ability> abilities,
    Set<String> credentialKeys,
    @Nullable Shield shield,
    @Nullable Expiry expiry,
    @Nullable String shared) {
  /** The name of a site's probe, which no plan can give to a target. */
  public static final TargetName PROBE = new TargetName("_probe");

  /** What a target is for. A probe reads NOT_FENCED while its workload answers. */
  public enum Role {
    FENCE,
    SHIELD,
    DEADMAN,
    PROBE
  }

  public Target {
    abilities = SortedCopies.copyOf(abilities);
    credentialKeys = SortedCopies.copyOf(credentialKeys);
  }

  public boolean isFence() {
    return role == Role.FENCE;
  }

  public boolean isShared() {
    return shared != null;
  }

  public boolean isShield() {
    return role == Role.SHIELD;
  }

  public boolean isDeadman() {
    return role == Role.DEADMAN;
  }

  /** A dead-man switch's time-out. */
  public Duration expiresAfter() {
    return requireNonNull(expiry).after();
  }

  public boolean isRequiredFence() {
    return isFence() && required;
  }

  public boolean can(Ability ability) {
    return abilities.contains(ability);
  }

  public Target withSettings(Settings changed) {
    return with(changed, timeout, this);
  }

  public Target withTimeout(Duration changed) {
    return with(settings, changed, this);
  }

  /**
   * A copy that is read like a probe and is used for nothing else, under a name that no plan can
   * give to a target.
   */
  public Target asTrial() {
    return new Target(
        new TargetName("_new_" + name),
        Role.PROBE,
        driver,
        settings,
        layer,
        level,
        false,
        runOn,
        runOn,
        timeout,
        device,
        abilities,
        credentialKeys,
        null,
        null,
        null);
  }

  /**
   * This target with the credentials and time-out of a later version of it. If their settings are
   * then the same, it also takes what an upgraded driver says of those settings.
   */
  public Target withCredentialsAndTimeoutOf(Target later) {
    Map<String, Object> merged = new TreeMap<>(settings.values());
    merged.keySet().removeAll(credentialKeys);
    later
        .settings
        .values()
        .forEach(
            (key, value) -> {
              if (credentialKeys.contains(key)) {
                merged.put(key, value);
              }
            });
    Settings access = new Settings(merged);
    return with(
        access,
        later.timeout,
        driver.equals(later.driver) && access.equals(later.settings) ? later : this);
  }

  private Target with(Settings newSettings, Duration newTimeout, Target described) {
    return new Target(
        name,
        role,
        driver,
        newSettings,
        layer,
        level,
        required,
        runOn,
        unfenceOn,
        newTimeout,
        device,
        described.abilities,
        described.credentialKeys,
        shield,
        expiry,
        shared);
  }

  /** Whether its workload starts after a reboot only when the site's node permits it. */
  public boolean hasStartGate() {
    return isFence() && runOn == Place.SITE && can(Ability.START_GATE);
  }
}
