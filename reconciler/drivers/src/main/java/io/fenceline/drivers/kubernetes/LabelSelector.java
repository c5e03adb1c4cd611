package io.fenceline.drivers.kubernetes;

import static java.util.stream.Collectors.joining;

import io.fenceline.driver.DeviceException;
import io.fenceline.drivers.support.DeviceJson;
import java.util.ArrayList;
import java.util.List;
import tools.jackson.databind.JsonNode;

/** A label selector, with its {@code matchLabels} as requirements like any other. */
record LabelSelector(List<Requirement> requirements) {
  record Requirement(String key, String operator, List<String> values) {
    boolean isMetBy(JsonNode labels) {
      boolean listed = labels.has(key) && values.contains(DeviceJson.text(labels.path(key)));
      return switch (operator) {
        case "In" -> listed;
        case "NotIn" -> !listed;
        case "Exists" -> labels.has(key);
        case "DoesNotExist" -> !labels.has(key);
        default -> throw unknownOperator();
      };
    }

    String query() {
      return switch (operator) {
        case "In" -> key + " in (" + String.join(",", values) + ")";
        case "NotIn" -> key + " notin (" + String.join(",", values) + ")";
        case "Exists" -> key;
        case "DoesNotExist" -> "!" + key;
        default -> throw unknownOperator();
      };
    }

    private static DeviceException unknownOperator() {
      return new DeviceException("a label selector has an unknown operator");
    }
  }

  static LabelSelector of(JsonNode selector) {
    List<Requirement> all = new ArrayList<>();
    selector
        .path("matchLabels")
        .forEachEntry(
            (key, value) -> all.add(new Requirement(key, "In", List.of(DeviceJson.text(value)))));
    for (JsonNode each : selector.path("matchExpressions")) {
      all.add(
          new Requirement(
              DeviceJson.text(each.path("key")),
              DeviceJson.text(each.path("operator")),
              each.path("values").valueStream().map(DeviceJson::text).toList()));
    }
    return new LabelSelector(all);
  }

  boolean matches(JsonNode labels) {
    return requirements.stream().allMatch(requirement -> requirement.isMetBy(labels));
  }

  /** As a list request takes it. */
  String query() {
    return requirements.stream().map(Requirement::query).collect(joining(","));
  }
}
