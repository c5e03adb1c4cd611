package io.fenceline.drivers.postgres;

import io.fenceline.driver.ConfigurationException;
import io.fenceline.driver.DeviceException;
import io.fenceline.driver.Host;
import io.fenceline.driver.Settings;
import io.fenceline.drivers.support.DeviceText;
import io.fenceline.drivers.support.TimeSettings;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Optional;

/** A target's settings, with their defaults. */
record PostgresSettings(Settings values) {
  Path dataDir() {
    return path("data_dir")
        .orElseThrow(() -> new ConfigurationException("with.data_dir is missing"));
  }

  int port() {
    return values.number("port").orElse(5432).intValue();
  }

  String database() {
    return values.optionalText("database").orElse("postgres");
  }

  Optional<String> unit() {
    return values
        .optionalText("unit")
        .map(name -> name.replaceFirst("\\.service$", "") + ".service");
  }

  /**
   * The directory for discarded data, if the plan names one. It must be outside the data directory,
   * which a rebuild empties.
   */
  Optional<Path> keepDir() {
    Optional<Path> kept = path("keep_dir");
    if (kept.filter(path -> path.startsWith(dataDir())).isPresent()) {
      throw new ConfigurationException("with.keep_dir must be outside the data directory");
    }
    return kept;
  }

  Optional<String> secret(String key, Host host) {
    try {
      return values.secret(key, host);
    } catch (DeviceException e) {
      throw new ConfigurationException(DeviceText.messageOf(e));
    }
  }

  Duration fastStopTimeout() {
    return TimeSettings.duration(values, "fast_stop_seconds", 5);
  }

  /**
   * A path setting. PostgreSQL's programs put paths in a shell command inside double quotes, so
   * characters that are special there are refused.
   */
  Optional<Path> path(String key) {
    return values
        .optionalText(key)
        .map(
            text -> {
              if (!isSafePath(text)) {
                throw new ConfigurationException(
                    "with." + key + " must be an absolute path without \", $, ` or \\");
              }
              return Path.of(text).normalize();
            });
  }

  static boolean isSafePath(String text) {
    return text.matches("/[^\\p{Cntrl}\"$`\\\\]+");
  }
}
