package io.fenceline.plans.document;

import io.fenceline.plans.yaml.Yaml;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * Merges a plan with its template. Every value keeps its position, so an error points to the file
 * in which the value was written.
 */
final class TemplateMerger {
  private final List<String> probeForms;

  /**
   * Where in a plan the merge is. Targets, probes and replication have merge rules of their own,
   * and routes are merged like targets.
   */
  private enum Part {
    PLAN,
    SITES,
    SITE,
    PROBE,
    REPLICATION,
    TARGETS,
    OTHER;

    Part inside(String key) {
      return switch (this) {
        case PLAN ->
            switch (key) {
              case "sites" -> SITES;
              case "replication" -> REPLICATION;
              case "routes" -> TARGETS;
              default -> OTHER;
            };
        case SITES -> SITE;
        case SITE -> key.equals("targets") ? TARGETS : key.equals("probe") ? PROBE : OTHER;
        case PROBE, REPLICATION, TARGETS, OTHER -> OTHER;
      };
    }
  }

  /**
   * @param probeForms the settings of a probe of which it has exactly one
   */
  TemplateMerger(List<String> probeForms) {
    this.probeForms = probeForms;
  }

  /** The plan as if it were written out, with no {@code extends}. */
  Yaml.Mapping of(TemplateDefinition template, Yaml.Mapping plan) {
    Map<String, Yaml.Entry> entries = entries(template.fields().entries(), plan, Part.PLAN);
    entries.remove("extends");
    return new Yaml.Mapping(plan.at(), entries);
  }

  private Map<String, Yaml.Entry> entries(
      Map<String, Yaml.Entry> base, Yaml.Mapping own, Part part) {
    Map<String, Yaml.Entry> merged = new LinkedHashMap<>(base);
    own.entries()
        .forEach(
            (key, entry) ->
                merged.merge(
                    key,
                    entry,
                    (under, over) ->
                        new Yaml.Entry(
                            over.keyAt(), merge(under.value(), over.value(), part.inside(key)))));
    return merged;
  }

  private Yaml merge(Yaml base, Yaml own, Part part) {
    if (base instanceof Yaml.Mapping under && own instanceof Yaml.Mapping over) {
      Map<String, Yaml.Entry> kept = new LinkedHashMap<>(under.entries());
      // If the plan gives another kind of probe, the template's is dropped.
      if (part == Part.PROBE && !Collections.disjoint(probeForms, over.entries().keySet())) {
        kept.keySet().removeIf(key -> probeForms.contains(key) && over.get(key) == null);
      }
      // A plan that changes the mode has no other way to drop the settings of the template's mode.
      if (part == Part.REPLICATION && value(over, "mode").orElse(null) instanceof String mode) {
        ReplicationRules.settingsUnusedBy(mode).forEach(kept::remove);
      }
      return new Yaml.Mapping(own.at(), entries(kept, over, part));
    }
    return part == Part.TARGETS
            && base instanceof Yaml.Sequence under
            && own instanceof Yaml.Sequence over
        ? targets(under, over)
        : own;
  }

  /**
   * Merges targets by name: the template's in their order, then the plan's new ones. A name that
   * the plan gives twice stays twice, and is reported later.
   */
  private Yaml targets(Yaml.Sequence base, Yaml.Sequence own) {
    List<Yaml> merged = new ArrayList<>(base.items());
    Map<Optional<Object>, Integer> unmerged = new HashMap<>();
    for (int i = 0; i < merged.size(); i++) {
      unmerged.put(value((Yaml.Mapping) merged.get(i), "name"), i);
    }
    for (Yaml item : own.items()) {
      Integer index = item instanceof Yaml.Mapping map ? unmerged.remove(value(map, "name")) : null;
      if (index == null) {
        merged.add(item);
      } else {
        merged.set(index, target((Yaml.Mapping) merged.get(index), (Yaml.Mapping) item));
      }
    }
    return new Yaml.Sequence(own.at(), merged);
  }

  /**
   * If the plan changes a target's driver or makes it a Device, the template's settings are
   * dropped.
   */
  private Yaml target(Yaml.Mapping base, Yaml.Mapping own) {
    Map<String, Yaml.Entry> kept = new LinkedHashMap<>(base.entries());
    Optional<Object> driver = value(own, "driver");
    if (own.get("device") != null) {
      kept.keySet().retainAll(DeviceDefinition.REFERENCE_KEYS);
    } else if (driver.isPresent()) {
      kept.remove("device");
      if (base.get("driver") != null && !driver.equals(value(base, "driver"))) {
        kept.remove("with");
      }
    }
    return new Yaml.Mapping(own.at(), entries(kept, own, Part.OTHER));
  }

  private static Optional<Object> value(Yaml.Mapping map, String key) {
    return Optional.ofNullable(map.get(key)).map(Yaml::plain);
  }
}
