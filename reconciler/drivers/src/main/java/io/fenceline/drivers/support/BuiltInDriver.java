package io.fenceline.drivers.support;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.fenceline.driver.Driver;
import io.fenceline.driver.SettingKind;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The base of the built-in drivers. Each has its schema in {@code schema.json}, in its package. */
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
    return schemaOf(getClass());
  }

  public static String schemaOf(Class<? extends BuiltInDriver> driver) {
    try (InputStream in = driver.getResourceAsStream("schema.json")) {
      return new String(Objects.requireNonNull(in, driver.getName()).readAllBytes(), UTF_8);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
