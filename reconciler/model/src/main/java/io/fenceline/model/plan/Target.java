package io.fenceline.model.plan;

import static java.util.Objects.requireNonNull;

import io.fenceline.driver.Ability;
import io.fenceline.driver.Expiry;
import io.fenceline.driver.Layer;
import io.fenceline.driver.Place;
import io.fenceline.driver.SettingKind;
import io.fenceline.driver.Settings;
import io.soabase.recordbuilder.core.RecordBuilder;
import java.time.Duration;
import java.util.Collections;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * Something that a driver can fence, unfence and check.
 *
 * @param device the device's identity, which includes the node for a device that is local to a
 *     host. No other plan has the same device, unless it is shared
 * @param credentialKeys the settings that only grant access
 * @param settingKinds the names of the driver's settings of each kind, whether or not this target
 *     has them
 * @param shield present exactly when the role is {@link Role#SHIELD}
 * @param expiry present exactly when the role is {@link Role#DEADMAN}
 * @param shared the name of the Device document that it comes from, which other plans may use too
 */
@RecordBuilder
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
    Map<SettingKind, Set<String>> settingKinds,
    @Nullable Shield shield,
    @Nullable Expiry expiry,
    @Nullable String shared)
    implements TargetBuilder.With {
  /** The name of a site's probe, which no plan can give to a target. */
  public static final TargetName PROBE = new TargetName("_probe");

  /** All targets of a driver have the same kinds, so thousands of plans share one copy of them. */
  private static final Map<Map<SettingKind, Set<String>>, Map<SettingKind, Set<String>>>
      SORTED_KINDS = Collections.synchronizedMap(new HashMap<>());

  /** What a target is for. A probe reads NOT_FENCED while its workload answers. */
  public enum Role {
    FENCE,
    SHIELD,
    DEADMAN,
    PROBE,
    ROUTE
  }

  public Target {
    abilities = SortedCopies.copyOf(abilities);
    credentialKeys = SortedCopies.copyOf(credentialKeys);
    // Format 1 has no such field.
    settingKinds =
        SORTED_KINDS.computeIfAbsent(
            Objects.requireNonNullElse(settingKinds, Map.of()), Target::sorted);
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

  public boolean hasShieldMode(Shield.Mode mode) {
    return shield != null && shield.mode() == mode;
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

  public Set<String> settingsOfKind(SettingKind kind) {
    return settingKinds.getOrDefault(kind, Set.of());
  }

  /** The settings that decide what this fence stops, and what it takes as proof. */
  public Map<String, Object> settingsDecidingProof() {
    Map<String, Object> values = new TreeMap<>(settings.values());
    values.keySet().removeAll(settingsOfKind(SettingKind.TIMING));
    values.keySet().removeAll(credentialKeys);
    if (layer == Layer.WORKLOAD) {
      values.keySet().removeAll(settingsOfKind(SettingKind.LOCATES_WORKLOAD));
    }
    return values;
  }

  /** This target with what another version of its driver says of it. */
  public Target describedAs(
      Set<Ability> newAbilities,
      Set<String> newCredentialKeys,
      Map<SettingKind, Set<String>> newKinds) {
    return with()
        .abilities(newAbilities)
        .credentialKeys(newCredentialKeys)
        .settingKinds(newKinds)
        .build();
  }

  /**
   * A copy that is read like a probe and is used for nothing else, under a name that no plan can
   * give to a target.
   */
  public Target asTrial() {
    return with()
        .name(new TargetName("_new_" + name))
        .role(Role.PROBE)
        .required(false)
        .unfenceOn(runOn)
        .shield(null)
        .expiry(null)
        .shared(null)
        .build();
  }

  /**
   * This target with the credentials and time-out of a later version. If no other setting differs,
   * it also takes the later version's abilities, which change when a driver is upgraded.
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
    Target changed = with().settings(new Settings(merged)).timeout(later.timeout).build();
    return driver.equals(later.driver) && changed.settings.equals(later.settings)
        ? changed.describedAs(later.abilities, later.credentialKeys, later.settingKinds)
        : changed;
  }

  /** Whether its workload starts after a reboot only when the site's node permits it. */
  public boolean hasStartGate() {
    return isFence() && runOn == Place.SITE && can(Ability.START_GATE);
  }

  private static Map<SettingKind, Set<String>> sorted(Map<SettingKind, Set<String>> kinds) {
    Map<SettingKind, Set<String>> copy = new TreeMap<>(kinds);
    copy.replaceAll((kind, keys) -> SortedCopies.copyOf(keys));
    return Collections.unmodifiableMap(copy);
  }
}
