package io.fenceline.drivers.support;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.fenceline.driver.Driver;
import io.fenceline.driver.RouteDevice;
import io.fenceline.driver.SettingKind;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * The base of the built-in drivers. Each has its schema in its package: in {@code schema.json}, or
 * for a route in {@code route-schema.json}. A route's setting that is given there as {@code {}} is
 * the same as in {@code schema.json}.
 */
public abstract class BuiltInDriver implements Driver {
  private final String name;
  private final Map<SettingKind, Set<String>> settingKinds;

  /** The names of a driver's settings of one kind. */
  public record SettingsOfKind(SettingKind kind, Set<String> settings) {}

  protected BuiltInDriver(String name, SettingsOfKind... kinds) {
    this.name = name;
    this.settingKinds =
        Stream.of(kinds)
            .collect(Collectors.toUnmodifiableMap(SettingsOfKind::kind, SettingsOfKind::settings));
  }

  protected static SettingsOfKind kind(SettingKind kind, String... settings) {
    return new SettingsOfKind(kind, Set.of(settings));
  }

  @Override
  public final String name() {
    return name;
  }

  @Override
  public final Map<SettingKind, Set<String>> settingKinds() {
    return settingKinds;
  }

  @Override
  public final String schema() {
    return name.endsWith(RouteDevice.DRIVER_SUFFIX) ? routeSchema() : schemaOf(getClass());
  }

  private String routeSchema() {
    JsonNode schema = DeviceJson.object(resource(getClass(), "route-schema.json")).orElseThrow();
    ObjectNode settings = (ObjectNode) schema.path("properties");
    for (String key : List.copyOf(settings.propertyNames())) {
      if (settings.path(key).isEmpty()) {
        JsonNode shared = DeviceJson.object(schemaOf(getClass())).orElseThrow();
        settings.set(key, shared.required("properties").required(key));
      }
    }
    return schema.toPrettyString() + "\n";
  }

  public static String schemaOf(Class<? extends BuiltInDriver> driver) {
    return resource(driver, "schema.json");
  }

  private static String resource(Class<?> driver, String file) {
    try (InputStream in = driver.getResourceAsStream(file)) {
      return new String(Objects.requireNonNull(in, driver.getName()).readAllBytes(), UTF_8);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
