package io.fenceline.driver;

/** A kind of device, found by {@link java.util.ServiceLoader}. */
public interface Driver {
  /** The value of a target's {@code driver} field. */
  String name();

  /** The JSON Schema (2020-12) of a target's {@code with} field. */
  String schema();

  /** Describes settings that passed the schema. Does no I/O and reads no secret. */
  Description describe(Settings settings);

  /**
   * Opens a device without contacting it. The result also implements the interface of each {@link
   * Ability} in its description, and is kept until its settings change.
   */
  Device open(Settings settings, Host host);
}
