package io.fenceline.engine.journal;

import io.fenceline.engine.store.RecordCodec;
import io.fenceline.engine.store.StoreKeys;
import io.fenceline.model.command.OperationId;
import io.fenceline.model.plan.Generation;
import io.fenceline.model.plan.PlanName;
import io.fenceline.model.plan.SiteName;
import io.fenceline.model.plan.Target;
import java.util.Map;
import java.util.TreeMap;

/**
 * A copy that may exist on this host. It is written before the copy is begun and deleted after it
 * is removed, and has all that the removal needs without the store.
 */
public record JournalledDrill(
    OperationId drill, SiteName site, Target target, Generation generation) {
  private static final String PREFIX = "drills/";

  public static String key(PlanName plan) {
    return PREFIX + plan;
  }

  public static Map<PlanName, JournalledDrill> in(Map<String, String> journal) {
    Map<PlanName, JournalledDrill> drills = new TreeMap<>();
    journal.forEach(
        (key, value) -> {
          if (key.startsWith(PREFIX)) {
            drills.put(
                new PlanName(StoreKeys.lastSegment(key)),
                RecordCodec.decode("journal:" + key, value, JournalledDrill.class));
          }
        });
    return drills;
  }
}
