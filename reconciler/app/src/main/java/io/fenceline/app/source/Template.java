package io.fenceline.app.source;

import io.fenceline.app.source.yaml.Position;
import io.fenceline.app.source.yaml.Yaml;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * A PlanTemplate document.
 *
 * @param sound false when it has problems of its own, which its users then do not repeat
 * @param fields what plans inherit
 * @param last the place of its last value
 */
record Template(String name, Position at, boolean sound, Yaml.Mapping fields, Position last)
    implements Definition {
  private static final List<String> NOT_INHERITED =
      List.of("apiVersion", "kind", "name", "description");

  private static final Map<String, String> REFUSED =
      Map.of(
          "extends",
          "a template cannot extend another; write the fields out here",
          "move",
          "a move is for one plan at one generation, so a template cannot have one; put it in the plan, or use fenceline evacuate",
          "retired",
          "a template cannot retire plans, since one line would end them all; put it in each plan");

  /** Checks what holds whatever a plan adds; nothing if the document has no usable name. */
  static Optional<Template> read(
      Field document, Schemas schemas, TargetReader targets, Findings findings) {
    REFUSED.forEach(
        (key, why) -> {
          if (document.get(key).isPresent()) {
            document.get(key).reportAtKey(why);
          }
        });
    schemas.check(EditorSchemas.TEMPLATE, document.mapping(), findings);
    document
        .get("sites")
        .entries()
        .forEach((name, site) -> SiteDraft.checkPartial(name, site, targets));
    Map<String, Yaml.Entry> inherited = new LinkedHashMap<>(document.mapping().entries());
    NOT_INHERITED.forEach(inherited::remove);
    return document
        .get("name")
        .text()
        .map(
            name ->
                new Template(
                    name,
                    document.get("name").at(),
                    findings.problems().isEmpty(),
                    new Yaml.Mapping(document.at(), inherited),
                    last(document.mapping())));
  }

  private static Position last(Yaml node) {
    Stream<Yaml> inside = Stream.empty();
    if (node instanceof Yaml.Mapping map) {
      inside = map.entries().values().stream().map(Yaml.Entry::value);
    } else if (node instanceof Yaml.Sequence list) {
      inside = list.items().stream();
    }
    return inside.map(Template::last).max(Comparator.naturalOrder()).orElse(node.at());
  }

  /** Whether the place is in this document. */
  boolean holds(Position place) {
    return fields.at().compareTo(place) <= 0 && place.compareTo(last) <= 0;
  }

  @Override
  public Id id() {
    return new Id(Kind.TEMPLATE, name);
  }
}
