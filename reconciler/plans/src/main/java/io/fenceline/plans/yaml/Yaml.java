package io.fenceline.plans.yaml;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** A YAML value with aliases and merge keys resolved. An alias is the very node that it names. */
public sealed interface Yaml {
  SourcePosition at();

  /** This value as maps, lists, strings, numbers, booleans and nulls. */
  @Nullable Object plain();

  /** Text, a number, a boolean or nothing. */
  record Scalar(SourcePosition at, @Nullable Object plain) implements Yaml {}

  /** A list. */
  record Sequence(SourcePosition at, List<Yaml> items) implements Yaml {
    @Override
    public List<@Nullable Object> plain() {
      List<@Nullable Object> plain = new ArrayList<>();
      items.forEach(item -> plain.add(item.plain()));
      return Collections.unmodifiableList(plain);
    }
  }

  /** A map. Keys are text exactly as typed, in the order written. */
  record Mapping(SourcePosition at, Map<String, Entry> entries) implements Yaml {
    public @Nullable Yaml get(String key) {
      Entry entry = entries.get(key);
      return entry == null ? null : entry.value();
    }

    @Override
    public Map<String, Object> plain() {
      Map<String, Object> plain = new TreeMap<>();
      entries.forEach((key, entry) -> plain.put(key, entry.value().plain()));
      return Collections.unmodifiableMap(plain);
    }
  }

  /** A map's value, and where its key stands. */
  record Entry(SourcePosition keyAt, Yaml value) {}
}
