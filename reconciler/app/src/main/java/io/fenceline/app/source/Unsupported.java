package io.fenceline.app.source;

import java.util.List;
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
    for (String setting : List.of("enabled", "backs_failover")) {
      Field field = plan.get("fencing").get("self_fence").get(setting);
      if (field.flag().orElse(false)) {
        field.report(message("self_fence." + setting, "set it to false"));
      }
    }
    for (Field site : plan.get("sites").entries().values()) {
      key(site, "lease_gated", "remove it");
      for (Field target : site.get("targets").items()) {
        key(target, "device", "give the target its own driver and settings");
        if (target.get("role").text().filter("deadman"::equals).isPresent()) {
          target.get("role").report(message("role deadman", "remove the target"));
        }
      }
    }
  }

  private static void key(Field parent, String key, String mend) {
    if (parent.get(key).isPresent()) {
      parent.get(key).reportAtKey(message("\"" + key + "\"", mend));
    }
  }
}
