package io.fenceline.app.source;

import io.fenceline.app.source.yaml.Position;
import io.fenceline.app.source.yaml.Yaml;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** A place in a document that has been through its schema. An unsound field yields no value. */
final class Field {
  private final Findings findings;
  private final @Nullable Yaml node;
  private final Position keyAt;
  private final boolean missing;

  private Field(Findings findings, @Nullable Yaml node, Position keyAt, boolean missing) {
    this.findings = findings;
    this.node = node;
    this.keyAt = keyAt;
    this.missing = missing;
  }

  static Field root(Yaml document, Findings findings) {
    return new Field(findings, document, document.at(), false);
  }

  Field get(String key) {
    if (!(node instanceof Yaml.Mapping map)) {
      return new Field(findings, null, keyAt, !isSound());
    }
    Yaml.Entry entry = map.entries().get(key);
    return entry == null
        ? new Field(findings, null, keyAt, findings.isMissing(map, key))
        : new Field(findings, entry.value(), entry.keyAt(), false);
  }

  boolean isPresent() {
    return node != null;
  }

  /** Whether the value with all inside it, or else its absence, is what the author meant. */
  boolean isSound() {
    return node == null ? !missing : !findings.isSpoilt(node);
  }

  /** Whether the author left it out, rather than misspelling it. */
  boolean isOmitted() {
    return node == null && !missing;
  }

  Position at() {
    return node == null ? keyAt : node.at();
  }

  /** Where its key stands or, for an absent field, the key of what should hold it. */
  Position keyAt() {
    return keyAt;
  }

  void report(String message) {
    findings.report(at(), message);
  }

  void reportAtKey(String message) {
    findings.report(keyAt, message);
  }

  Optional<String> text() {
    return scalar(String.class);
  }

  Optional<Boolean> flag() {
    return scalar(Boolean.class);
  }

  Optional<Long> whole() {
    return scalar(Number.class).map(Number::longValue);
  }

  Optional<Duration> seconds() {
    return scalar(Number.class)
        .map(seconds -> Duration.ofMillis(Math.round(seconds.doubleValue() * 1000)));
  }

  <E extends Enum<E>> Optional<E> choice(Class<E> type) {
    return text().map(word -> Enum.valueOf(type, word.toUpperCase(Locale.ROOT)));
  }

  /** The map as written; empty when there is none. */
  Yaml.Mapping mapping() {
    return node instanceof Yaml.Mapping map ? map : new Yaml.Mapping(keyAt, Map.of());
  }

  Map<String, Field> entries() {
    Map<String, Field> entries = new LinkedHashMap<>();
    mapping().entries().keySet().forEach(key -> entries.put(key, get(key)));
    return entries;
  }

  List<Field> items() {
    return node instanceof Yaml.Sequence list
        ? list.items().stream().map(item -> root(item, findings)).toList()
        : List.of();
  }

  private <T> Optional<T> scalar(Class<T> type) {
    return node instanceof Yaml.Scalar scalar && isSound()
        ? Optional.ofNullable(scalar.plain()).filter(type::isInstance).map(type::cast)
        : Optional.empty();
  }
}
