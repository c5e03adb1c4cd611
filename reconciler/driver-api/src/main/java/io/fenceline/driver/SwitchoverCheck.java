package io.fenceline.driver;

import java.util.List;

/**
 * What an owner says about a move to another site. It is stored with the plan's state, so only the
 * first {@link #MAX_ITEMS} of each list are kept.
 *
 * @param obstacles why a planned failover must be refused
 * @param notCarried what the destination will not have after any move, each as a noun phrase such
 *     as "the rows of 2 unlogged tables (erp.public.cache, erp.public.queue)"
 */
public record SwitchoverCheck(List<WorkloadProblem> obstacles, List<String> notCarried) {
  public static final int MAX_ITEMS = 8;
  public static final SwitchoverCheck CLEAR = new SwitchoverCheck(List.of(), List.of());

  public SwitchoverCheck {
    obstacles = List.copyOf(obstacles.subList(0, Math.min(MAX_ITEMS, obstacles.size())));
    notCarried = List.copyOf(notCarried.subList(0, Math.min(MAX_ITEMS, notCarried.size())));
  }
}
