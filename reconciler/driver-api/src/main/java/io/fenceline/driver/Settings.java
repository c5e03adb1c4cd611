package io.fenceline.driver;

import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;

/**
 * A target's {@code with} field as plain JSON values: maps, lists, strings, numbers and booleans.
 */
public record Settings(Map<String, Object> values) {
  public Settings {
    values = Collections.unmodifiableMap(new TreeMap<>(values));
  }

  /** A setting that the schema requires. */
  public String text(String key) {
    return optionalText(key).orElseThrow(() -> new DeviceException("with." + key + " is missing"));
  }

  public Optional<String> optionalText(String key) {
    return value(key, String.class);
  }

  public Optional<Number> number(String key) {
    return value(key, Number.class);
  }

  public Optional<Boolean> flag(String key) {
    return value(key, Boolean.class);
  }

  /** A list of strings; empty when absent. */
  public List<String> texts(String key) {
    return values.get(key) instanceof List<?> items
        ? items.stream().map(String::valueOf).toList()
        : List.of();
  }

  public Optional<Settings> section(String key) {
    if (!(values.get(key) instanceof Map<?, ?> section)) {
      return Optional.empty();
    }
    Map<String, Object> copy = new TreeMap<>();
    section.forEach((name, value) -> copy.put(name.toString(), value));
    return Optional.of(new Settings(copy));
  }

  /** Resolves a {@code {secret: NAME}} setting. Call it on each use, so that rotation works. */
  public Optional<String> secret(String key, Host host) {
    return section(key).map(reference -> host.secret(reference.text("secret")));
  }

  private <T> Optional<T> value(String key, Class<T> type) {
    return Optional.ofNullable(values.get(key)).map(type::cast);
  }
}
