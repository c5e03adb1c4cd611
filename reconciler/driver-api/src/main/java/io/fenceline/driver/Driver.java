package io.fenceline.driver;

import java.util.Map;
import java.util.Set;

/** A kind of device, found by {@link java.util.ServiceLoader}. */
public interface Driver {
  /**
   * The version of this API, which rises whenever a release adds to it. A plugin's manifest gives
   * the version that it was built against as {@code Fenceline-Driver-Api}, and an older node
   * refuses to load it.
   */
  int API_VERSION = 2;

  /** The value of a target's {@code driver} field. */
  String name();

  /** The JSON Schema (2020-12) of a target's {@code with} field. */
  String schema();

  /** The names of the settings of each kind. By default no setting has a kind. */
  default Map<SettingKind, Set<String>> settingKinds() {
    return Map.of();
  }

  /** Describes settings that passed the schema. Does no I/O and reads no secret. */
  Description describe(Settings settings);

  /**
   * Opens a device without contacting it. The result also implements the interface of each {@link
   * Ability} in its description, and is kept until its settings change.
   */
  Device open(Settings settings, Host host);
}
