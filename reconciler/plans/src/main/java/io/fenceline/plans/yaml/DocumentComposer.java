package io.fenceline.plans.yaml;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.snakeyaml.engine.v2.common.Anchor;
import org.snakeyaml.engine.v2.events.AliasEvent;
import org.snakeyaml.engine.v2.events.CollectionEndEvent;
import org.snakeyaml.engine.v2.events.CollectionStartEvent;
import org.snakeyaml.engine.v2.events.Event;
import org.snakeyaml.engine.v2.events.MappingStartEvent;
import org.snakeyaml.engine.v2.events.NodeEvent;
import org.snakeyaml.engine.v2.events.ScalarEvent;

/**
 * Builds one document from parser events, counting what aliases would expand to without expanding
 * them. No message quotes an alias or a tag: either may be a password that starts with * or !.
 */
final class DocumentComposer {
  private static final int MAX_DEPTH = 32;
  private static final int MAX_VALUES = 20_000;
  private static final int MAX_CHARACTERS = 1 << 20;
  private static final String CORE_TAG = "tag:yaml.org,2002:";

  /** An anchored node, and what each alias of it adds to the document. */
  private record Anchored(Yaml node, int values, int characters, int height) {}

  private final String file;
  private final Iterator<Event> events;
  private final Consumer<SourceProblem> problems;
  private final Map<Anchor, Anchored> anchors = new HashMap<>();
  private int values;
  private int characters;
  private int deepest;

  DocumentComposer(String file, Iterator<Event> events, Consumer<SourceProblem> problems) {
    this.file = file;
    this.events = events;
    this.problems = problems;
  }

  Yaml compose() {
    return node(events.next(), 1);
  }

  YamlSize size() {
    return new YamlSize(values, characters);
  }

  private Yaml node(Event event, int depth) {
    SourcePosition at = YamlParser.position(file, event.getStartMark());
    if (event instanceof AliasEvent alias) {
      return resolve(alias, at, depth);
    }
    Optional<Anchor> anchor = ((NodeEvent) event).getAnchor();
    anchor.ifPresent(anchors::remove);
    int valuesBefore = values;
    int charactersBefore = characters;
    int deepestBefore = deepest;
    deepest = depth;
    grow(at, 1, event instanceof ScalarEvent scalar ? scalar.getValue().length() : 0, depth);
    Yaml node =
        event instanceof ScalarEvent scalar
            ? scalar(scalar, at)
            : collection((CollectionStartEvent) event, at, depth);
    if (anchor.isPresent()) {
      anchors.put(
          anchor.get(),
          new Anchored(
              node, values - valuesBefore, characters - charactersBefore, deepest - depth));
    }
    deepest = Math.max(deepest, deepestBefore);
    return node;
  }

  private Yaml resolve(AliasEvent alias, SourcePosition at, int depth) {
    Anchored anchored = anchors.get(alias.getAlias());
    if (anchored == null) {
      throw new UnreadableYamlException(
          at,
          "this alias has no complete anchor before it in the same document; define the anchor first, or quote text that starts with *");
    }
    grow(at, anchored.values(), anchored.characters(), depth + anchored.height());
    return anchored.node();
  }

  private void grow(SourcePosition at, int moreValues, int moreCharacters, int depth) {
    values += moreValues;
    characters += moreCharacters;
    deepest = Math.max(deepest, depth);
    if (depth > MAX_DEPTH) {
      throw UnreadableYamlException.pastLimit(
          at, "nested more than " + MAX_DEPTH + " levels deep; flatten it");
    }
    if (values > MAX_VALUES || characters > MAX_CHARACTERS) {
      throw UnreadableYamlException.pastLimit(
          at,
          "with its aliases expanded, this document has more than %d values or %d characters; make it smaller"
              .formatted(MAX_VALUES, MAX_CHARACTERS));
    }
  }

  private Yaml scalar(ScalarEvent event, SourcePosition at) {
    String text = event.getValue();
    if (event.isPlain() && event.getTag().isEmpty() && CoreScalars.hasLeadingZero(text)) {
      problems.accept(
          new SourceProblem(
              at,
              "this has a leading zero, which some tools read as octal; quote it if it is text, or drop the zero"));
    }
    if (event.isDQuoted() && !UTF_8.newEncoder().canEncode(text)) {
      throw new UnreadableYamlException(
          at, "an escape here is half of a character; type the character itself");
    }
    if (event.getTag().isEmpty()) {
      return new Yaml.Scalar(at, event.isPlain() ? CoreScalars.resolve(text) : text);
    }
    Object resolved = CoreScalars.resolve(text);
    return switch (event.getTag().get()) {
      case CORE_TAG + "str" -> new Yaml.Scalar(at, text);
      case CORE_TAG + "int", CORE_TAG + "float" -> tagged(at, resolved, resolved instanceof Number);
      case CORE_TAG + "bool" -> tagged(at, resolved, resolved instanceof Boolean);
      case CORE_TAG + "null" -> tagged(at, resolved, resolved == null);
      default -> throw badTag(at);
    };
  }

  private static Yaml tagged(SourcePosition at, @Nullable Object value, boolean fitsTag) {
    if (!fitsTag) {
      throw badTag(at);
    }
    return new Yaml.Scalar(at, value);
  }

  private static UnreadableYamlException badTag(SourcePosition at) {
    return new UnreadableYamlException(
        at,
        "this tag is unknown or does not fit its value; remove it, or quote text that starts with !");
  }

  private Yaml collection(CollectionStartEvent start, SourcePosition at, int depth) {
    boolean isMap = start instanceof MappingStartEvent;
    if (start.getTag().filter(tag -> !tag.equals(CORE_TAG + (isMap ? "map" : "seq"))).isPresent()) {
      throw badTag(at);
    }
    return isMap ? mapping(at, depth, start.isFlow()) : sequence(at, depth);
  }

  private Yaml sequence(SourcePosition at, int depth) {
    List<Yaml> items = new ArrayList<>();
    for (Event next = events.next(); !(next instanceof CollectionEndEvent); next = events.next()) {
      items.add(node(next, depth + 1));
    }
    return new Yaml.Sequence(at, List.copyOf(items));
  }

  private Yaml mapping(SourcePosition at, int depth, boolean inBraces) {
    Map<String, Yaml.Entry> entries = new LinkedHashMap<>();
    Map<String, SourcePosition> written = new HashMap<>();
    for (Event next = events.next(); !(next instanceof CollectionEndEvent); next = events.next()) {
      SourcePosition keyAt = YamlParser.position(file, next.getStartMark());
      String key = key(next, keyAt, depth);
      Event valueEvent = events.next();
      Yaml value = node(valueEvent, depth + 1);
      if (inBraces && isBlank(valueEvent) && !key.contains(":")) {
        // Skip the entry so that no message quotes its key, which may be the part of an unquoted
        // password after a comma.
        problems.accept(
            new SourceProblem(
                keyAt,
                "this entry has no value; write KEY: VALUE, and quote text that holds a comma"));
        continue;
      }
      SourcePosition first = written.putIfAbsent(key, keyAt);
      if (first != null) {
        problems.accept(
            new SourceProblem(
                keyAt,
                "duplicate key %s, first given on line %d; keep one"
                    .formatted(SourceProblem.quote(key), first.line())));
      } else if (key.equals("<<") && next instanceof ScalarEvent scalar && scalar.isPlain()) {
        merge(value, keyAt, entries);
      } else {
        entries.put(key, new Yaml.Entry(keyAt, value));
      }
    }
    return new Yaml.Mapping(at, Collections.unmodifiableMap(entries));
  }

  private static boolean isBlank(Event event) {
    return event instanceof ScalarEvent scalar && scalar.isPlain() && scalar.getValue().isEmpty();
  }

  private String key(Event event, SourcePosition at, int depth) {
    if (!(event instanceof CollectionStartEvent)) {
      Yaml node = node(event, depth + 1);
      if (event instanceof ScalarEvent scalar) {
        // Settings keep their keys, and thousands of targets have the same few.
        return scalar.getValue().intern();
      }
      if (node.plain() instanceof String text) {
        return text;
      }
    }
    throw new UnreadableYamlException(
        at, "a key must be text; quote it, and fill in any {{ template }} before committing");
  }

  /** A map's own keys win over merged ones, and an earlier merged map over a later one. */
  private static void merge(Yaml value, SourcePosition at, Map<String, Yaml.Entry> entries) {
    for (Yaml source : value instanceof Yaml.Sequence list ? list.items() : List.of(value)) {
      if (!(source instanceof Yaml.Mapping map)) {
        throw new UnreadableYamlException(
            at, "<< merges only maps; give it the alias of a map, or a list of them");
      }
      map.entries().forEach(entries::putIfAbsent);
    }
  }
}
