package io.fenceline.review;

import io.fenceline.model.plan.Plan;
import io.fenceline.plans.document.PlanRenderer;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * One line of the listing in a review: a field that differs between two rendered plans or
 * templates. It is only displayed. What a change means is decided from the {@code PlanDiff}.
 *
 * @param path as in the YAML, with targets and routes by name
 * @param before null where it is added
 * @param after null where it is removed
 */
public record FieldChange(String path, @Nullable JsonNode before, @Nullable JsonNode after) {
  static List<FieldChange> between(@Nullable Plan before, @Nullable Plan after) {
    if (after == null) {
      return List.of();
    }
    ObjectNode later = document(after);
    return betweenDocuments(before == null ? later.objectNode() : document(before), later);
  }

  /** For plans or templates. It modifies both arguments, by keying their lists by name. */
  static List<FieldChange> betweenDocuments(ObjectNode before, ObjectNode after) {
    List<FieldChange> changes = new ArrayList<>();
    compare("", withListsByName(before), withListsByName(after), changes);
    return changes;
  }

  private static ObjectNode document(Plan plan) {
    return PlanRenderer.expanded(plan).remove(List.of("apiVersion", "kind", "name"));
  }

  private static ObjectNode withListsByName(ObjectNode document) {
    for (JsonNode site : document.path("sites")) {
      keyByName((ObjectNode) site, "targets");
    }
    keyByName(document, "routes");
    return document;
  }

  private static void keyByName(ObjectNode parent, String list) {
    ObjectNode byName = parent.objectNode();
    for (JsonNode item : parent.path(list)) {
      byName.set(((ObjectNode) item).remove("name").asString(), item);
    }
    parent.set(list, byName);
  }

  private static void compare(
      String path, @Nullable JsonNode before, @Nullable JsonNode after, List<FieldChange> changes) {
    if (Objects.equals(before, after)) {
      return;
    }
    boolean both = before instanceof ObjectNode && after instanceof ObjectNode;
    // A new site is listed field by field, as it is too long for one line. A new target is not.
    boolean newSites =
        before == null
            && after != null
            && after.isObject()
            && (path.equals("sites") || after.has("targets") || path.endsWith(".targets"));
    if (after == null || !(both || newSites)) {
      changes.add(new FieldChange(path, before, after));
      return;
    }
    Set<String> keys = new LinkedHashSet<>(after.propertyNames());
    keys.addAll(before == null ? List.of() : before.propertyNames());
    for (String key : keys) {
      compare(
          path.isEmpty() ? key : path + "." + key,
          before == null ? null : before.get(key),
          after.get(key),
          changes);
    }
  }

  /** As one line of a diff. */
  String line() {
    if (before == null) {
      return "+ " + path + ": " + after;
    }
    return after == null
        ? "- " + path + ": " + before
        : "~ " + path + ": " + before + " -> " + after;
  }
}
