package io.fenceline.sim.faults;

import java.util.List;
import java.util.function.Consumer;
import java.util.stream.Stream;

/** One kind of fault, commit or command that {@link FaultInjector} can pick. */
public record Disturbance(String name, Consumer<FaultContext> play) {
  /** The promises must hold through these. */
  public static final List<Disturbance> WITHIN_ASSUMPTIONS =
      Stream.of(
              SiteFaults.ALL,
              NodeFaults.ALL,
              StoreFaults.ALL,
              RandomCommits.ALL,
              RandomCommands.ALL)
          .flatMap(List::stream)
          .toList();

  /** Further ones, for a seed whose databases can have managed synchronous replication. */
  public static final List<Disturbance> OF_SYNCHRONOUS_COMMITS = CommitFaults.ALL;

  /** Only for plans with routes. */
  public static final List<Disturbance> OF_ROUTES = RouteFaults.ALL;

  /** Only for plans whose databases can be drilled. */
  public static final List<Disturbance> OF_DRILLS = DrillFaults.ALL;

  /** These can break a promise, and must then be noticed and repaired. */
  public static final List<Disturbance> BREAKING_ASSUMPTIONS = BrokenAssumptions.ALL;
}
