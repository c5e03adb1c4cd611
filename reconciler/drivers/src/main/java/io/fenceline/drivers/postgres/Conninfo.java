package io.fenceline.drivers.postgres;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import io.fenceline.driver.ConfigurationException;
import java.net.URLDecoder;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A libpq connection string. Its password is left out whenever it is written. */
record Conninfo(Map<String, String> values) {
  static final Conninfo EMPTY = new Conninfo(Map.of());

  private static final Pattern PAIR =
      Pattern.compile(
          "\\G\\s*(\\w+)\\s*=\\s*(?:'((?:[^'\\\\]|\\\\.)*+)'|((?:[^\\s\\\\]|\\\\.)*+))\\s*");
  private static final Pattern URL =
      Pattern.compile(
          "postgres(?:ql)?://(?:(?<user>[^:@/]*)(?::(?<password>[^@/]*))?@)?(?:\\[(?<ipv6>[^]]*)]|(?<host>[^:/?,]*))(?::(?<port>\\d*))?(?:/(?<dbname>[^?]*))?(?:\\?(?<query>.*))?");

  Conninfo {
    values = Collections.unmodifiableMap(new TreeMap<>(values));
  }

  static Conninfo parse(String text) {
    Matcher url = URL.matcher(text.strip());
    if (url.matches()) {
      return ofUrl(url);
    }
    Map<String, String> values = new TreeMap<>();
    int end = 0;
    for (Matcher pair = PAIR.matcher(text); pair.find(); end = pair.end()) {
      values.put(
          pair.group(1),
          Objects.requireNonNullElse(pair.group(2), pair.group(3)).replaceAll("\\\\(.)", "$1"));
    }
    if (!text.substring(end).isBlank()) {
      throw new ConfigurationException(
          "cannot read this server's primary_conninfo: write it as key=value pairs");
    }
    return new Conninfo(values);
  }

  private static Conninfo ofUrl(Matcher url) {
    Map<String, String> values = new TreeMap<>();
    for (String part : List.of("user", "password", "ipv6", "host", "port", "dbname")) {
      String value = url.group(part);
      if (value != null && !value.isEmpty()) {
        values.put(part.equals("ipv6") ? "host" : part, decode(value));
      }
    }
    Pattern.compile("(\\w+)=([^&]*)")
        .matcher(Objects.requireNonNullElse(url.group("query"), ""))
        .results()
        .forEach(pair -> values.put(pair.group(1), decode(pair.group(2))));
    return new Conninfo(values);
  }

  private static String decode(String text) {
    return URLDecoder.decode(text.replace("+", "%2B"), UTF_8);
  }

  Optional<String> get(String key) {
    return Optional.ofNullable(values.get(key));
  }

  Conninfo with(String key, String value) {
    Map<String, String> changed = new TreeMap<>(values);
    changed.put(key, value);
    return new Conninfo(changed);
  }

  Conninfo with(String key, Optional<String> value) {
    return value.map(v -> with(key, v)).orElse(this);
  }

  Conninfo without(String... keys) {
    Map<String, String> changed = new TreeMap<>(values);
    changed.keySet().removeAll(Set.of(keys));
    return new Conninfo(changed);
  }

  String address() {
    return get("host").or(() -> get("hostaddr")).orElse("the local socket")
        + ":"
        + get("port").orElse("5432");
  }

  @Override
  public String toString() {
    return without("sslpassword").toSetting();
  }

  /** For primary_conninfo. A password file can hold the password, but not that of a TLS key. */
  String toSetting() {
    return without("password").values.entrySet().stream()
        .map(pair -> pair.getKey() + "=" + quote(pair.getValue()))
        .collect(joining(" "));
  }

  private static String quote(String value) {
    return value.matches("[\\w./:-]+") ? value : "'" + value.replaceAll("['\\\\]", "\\\\$0") + "'";
  }
}
