package io.fenceline.app.source;

import java.util.Set;

/** Names the parts of the format that this version has no behaviour for, ahead of the schema. */
final class Unsupported {
  static final Set<String> KINDS = Set.of("PlanTemplate", "Device");

  private Unsupported() {}

  static String message(String feature, String mend) {
    return feature + " is not supported by this version; " + mend;
  }

  static void check(Field plan) {
    key(plan, "extends", "write the template's fields out in the plan");
    key(plan, "depends_on", "remove it");
    for (Field site : plan.get("sites").entries().values()) {
      for (Field target : site.get("targets").items()) {
        key(target, "device", "give the target its own driver and settings");
      }
    }
  }

  private static void key(Field parent, String key, String mend) {
    if (parent.get(key).isPresent()) {
      parent.get(key).reportAtKey(message("\"" + key + "\"", mend));
    }
  }
}
