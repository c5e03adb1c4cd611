package io.fenceline.drivers.support;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.fenceline.driver.Driver;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.Objects;

/** Loads the schemas of the built-in drivers. */
public final class DriverSchemas {
  private DriverSchemas() {}

  /** The resource {@code schema.json} in a driver's package. */
  public static String load(Class<? extends Driver> driver) {
    try (InputStream in = driver.getResourceAsStream("schema.json")) {
      return new String(Objects.requireNonNull(in, driver.getName()).readAllBytes(), UTF_8);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
