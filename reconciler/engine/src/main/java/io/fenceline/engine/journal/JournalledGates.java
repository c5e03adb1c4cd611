package io.fenceline.engine.journal;

import io.fenceline.core.startgate.GatedWorkload;
import io.fenceline.engine.store.RecordCodec;
import io.fenceline.engine.store.StoreKeys;
import io.fenceline.model.plan.PlanName;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/**
 * A node's journal record of the start gates that it may have installed for one plan. It is written
 * before a gate is installed, so that a standby can be permitted, and a gate removed, without the
 * store.
 */
public record JournalledGates(List<GatedWorkload> workloads) {
  private static final String PREFIX = "gates/";

  public JournalledGates {
    workloads = List.copyOf(workloads);
  }

  static String key(PlanName plan) {
    return PREFIX + plan;
  }

  /** Finds these records among the contents of a journal. */
  public static Map<PlanName, JournalledGates> in(Map<String, String> journal) {
    Map<PlanName, JournalledGates> gates = new TreeMap<>();
    journal.forEach(
        (key, value) -> {
          if (key.startsWith(PREFIX)) {
            gates.put(
                new PlanName(StoreKeys.lastSegment(key)),
                RecordCodec.decode("journal:" + key, value, JournalledGates.class));
          }
        });
    return gates;
  }
}
