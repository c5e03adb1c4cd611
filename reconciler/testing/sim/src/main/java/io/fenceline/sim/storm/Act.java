package io.fenceline.sim.storm;

import java.util.List;
import java.util.function.Consumer;
import java.util.stream.Stream;

/** One kind of thing that a storm can do. */
public record Act(String name, Consumer<Turn> play) {
  /** The promises hold through these. */
  public static final List<Act> WITHIN_LIMITS =
      Stream.of(SiteFaults.ALL, NodeFaults.ALL, StoreFaults.ALL, Commits.ALL, Orders.ALL)
          .flatMap(List::stream)
          .toList();

  /** These can break a promise, and must then be noticed and repaired. */
  public static final List<Act> PAST_LIMITS = PastLimits.ALL;
}
