package io.fenceline.plans.document;

import io.fenceline.plans.schema.DocumentProblems;
import io.fenceline.plans.schema.EditorSchemas;
import io.fenceline.plans.schema.SchemaValidator;
import io.fenceline.plans.schema.YamlField;
import io.fenceline.plans.yaml.SourcePosition;
import io.fenceline.plans.yaml.Yaml;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * A PlanTemplate document.
 *
 * @param valid false if it has problems. They are reported once, and not for each plan that uses it
 * @param fields what plans inherit
 * @param last the place of its last value
 */
public record TemplateDefinition(
    String name, SourcePosition at, boolean valid, Yaml.Mapping fields, SourcePosition last)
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

  /**
   * Reads a template, and reports the mistakes that no plan could make up for. Empty if the
   * document has no usable name.
   */
  static Optional<TemplateDefinition> read(
      YamlField document, SchemaValidator schemas, TargetReader targets, DocumentProblems errors) {
    REFUSED.forEach(
        (key, why) -> {
          if (document.get(key).isPresent()) {
            document.get(key).reportAtKey(why);
          }
        });
    schemas.check(EditorSchemas.TEMPLATE, document.mapping(), errors);
    document
        .get("sites")
        .entries()
        .forEach((name, site) -> ParsedSite.checkPartial(name, site, targets));
    targets.routes().checkPartial(document);
    Map<String, Yaml.Entry> inherited = new LinkedHashMap<>(document.mapping().entries());
    NOT_INHERITED.forEach(inherited::remove);
    return document
        .get("name")
        .text()
        .map(
            name ->
                new TemplateDefinition(
                    name,
                    document.get("name").at(),
                    errors.list().isEmpty(),
                    new Yaml.Mapping(document.at(), inherited),
                    last(document.mapping())));
  }

  private static SourcePosition last(Yaml node) {
    Stream<Yaml> inside = Stream.empty();
    if (node instanceof Yaml.Mapping map) {
      inside = map.entries().values().stream().map(Yaml.Entry::value);
    } else if (node instanceof Yaml.Sequence list) {
      inside = list.items().stream();
    }
    return inside.map(TemplateDefinition::last).max(Comparator.naturalOrder()).orElse(node.at());
  }

  /** Whether the place is in this document. */
  public boolean contains(SourcePosition place) {
    return fields.at().compareTo(place) <= 0 && place.compareTo(last) <= 0;
  }

  @Override
  public Id id() {
    return new Id(Kind.TEMPLATE, name);
  }
}
