package io.fenceline.plans.schema;

import io.fenceline.plans.yaml.SourcePosition;
import io.fenceline.plans.yaml.Yaml;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * A field of a document that has been checked against its schema, with its position for error
 * messages. A field that is absent or failed the check has no value, so readers need no type checks
 * of their own.
 */
public final class YamlField {
  private final DocumentProblems errors;
  private final @Nullable Yaml node;
  private final SourcePosition keyAt;
  private final boolean missing;

  private YamlField(
      DocumentProblems errors, @Nullable Yaml node, SourcePosition keyAt, boolean missing) {
    this.errors = errors;
    this.node = node;
    this.keyAt = keyAt;
    this.missing = missing;
  }

  public static YamlField root(Yaml document, DocumentProblems errors) {
    return new YamlField(errors, document, document.at(), false);
  }

  public YamlField get(String key) {
    if (!(node instanceof Yaml.Mapping map)) {
      return new YamlField(errors, null, keyAt, !isValid());
    }
    Yaml.Entry entry = map.entries().get(key);
    return entry == null
        ? new YamlField(errors, null, keyAt, errors.isMissing(map, key))
        : new YamlField(errors, entry.value(), entry.keyAt(), false);
  }

  public boolean isPresent() {
    return node != null;
  }

  /**
   * False if a problem has been reported in the value or anywhere inside it, or about its absence.
   */
  public boolean isValid() {
    return node == null ? !missing : !errors.isInvalid(node);
  }

  /** Whether the author left it out, rather than misspelling it. */
  public boolean isOmitted() {
    return node == null && !missing;
  }

  public SourcePosition at() {
    return node == null ? keyAt : node.at();
  }

  /** Where its key stands or, for an absent field, the key of what should hold it. */
  public SourcePosition keyAt() {
    return keyAt;
  }

  public void report(String message) {
    errors.report(at(), message);
  }

  public void reportAtKey(String message) {
    errors.report(keyAt, message);
  }

  public Optional<String> text() {
    return scalar(String.class);
  }

  public Optional<Boolean> flag() {
    return scalar(Boolean.class);
  }

  public Optional<Long> integer() {
    return scalar(Number.class).map(Number::longValue);
  }

  public Optional<Number> number() {
    return scalar(Number.class);
  }

  public Optional<Duration> seconds() {
    return scalar(Number.class)
        .map(seconds -> Duration.ofMillis(Math.round(seconds.doubleValue() * 1000)));
  }

  public <E extends Enum<E>> Optional<E> choice(Class<E> type) {
    return text().map(word -> Enum.valueOf(type, word.toUpperCase(Locale.ROOT)));
  }

  /** The map as written; empty when there is none. */
  public Yaml.Mapping mapping() {
    return node instanceof Yaml.Mapping map ? map : new Yaml.Mapping(keyAt, Map.of());
  }

  public Map<String, YamlField> entries() {
    Map<String, YamlField> entries = new LinkedHashMap<>();
    mapping().entries().keySet().forEach(key -> entries.put(key, get(key)));
    return entries;
  }

  public List<YamlField> items() {
    return node instanceof Yaml.Sequence list
        ? list.items().stream().map(item -> root(item, errors)).toList()
        : List.of();
  }

  private <T> Optional<T> scalar(Class<T> type) {
    return node instanceof Yaml.Scalar scalar && isValid()
        ? Optional.ofNullable(scalar.plain()).filter(type::isInstance).map(type::cast)
        : Optional.empty();
  }
}
