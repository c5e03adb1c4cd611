package io.fenceline.plans;

import com.google.common.base.CharMatcher;
import com.google.common.collect.MapMaker;
import io.fenceline.engine.port.PlanSource;
import io.fenceline.engine.store.RecordCodec;
import io.fenceline.kernel.NodeDrivers;
import io.fenceline.model.plan.NodeName;
import io.fenceline.model.plan.Plan;
import io.fenceline.model.plan.PlanName;
import io.fenceline.plans.files.RepositoryLimits;
import io.fenceline.plans.files.SourceFile;
import io.fenceline.plans.yaml.SourcePosition;
import io.fenceline.plans.yaml.SourceProblem;
import io.fenceline.plans.yaml.YamlSize;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Refuses a repository that a node's heap cannot hold. The node that reads the files needs room to
 * parse them, and then every node keeps every plan in its mirror of the store.
 */
final class HeapLimits {
  /** What a node needs with no plans. */
  private static final long BASE_MIB = 48;

  /** The spare heap in which a node may read a repository at the fixed limits. */
  private static final double FULL_READING_MIB = 500;

  /** However little is spare, a small commit must be read, since it may be the remedy. */
  private static final double MIN_SHARE = 0.02;

  /** A plan is kept in several forms. These are more than it takes, to leave room for work. */
  private static final int BYTES_PER_CHARACTER = 7;

  private static final int BYTES_PER_VALUE = 100;

  private final int ownHeapMib;
  private final Map<Plan, Long> costs = new MapMaker().weakKeys().makeMap();

  HeapLimits(int ownHeapMib) {
    this.ownHeapMib = ownHeapMib;
  }

  /** How much this process may read, with these plans in its mirror. */
  record Allowance(int heapMib, YamlSize expanded, long fileBytes) {
    SourceProblem refusal(SourceFile file, String excess) {
      return new SourceProblem(
          SourcePosition.startOf(file.path()),
          "%s, the limit for %s of %d MiB; revert the commit, or raise -Xmx on every node"
              .formatted(excess, PlanSource.OWN_HEAP, heapMib));
    }
  }

  Allowance allowance(List<Plan> stored) {
    double share = shareBeside(mib(cost(stored)) / 3.0);
    YamlSize most = RepositoryLimits.MAX_EXPANDED_SIZE;
    return new Allowance(
        ownHeapMib,
        new YamlSize((long) (most.values() * share), (long) (most.characters() * share)),
        // Parsing a file takes many times its size, for a moment. This limit ignores the stored
        // plans, so that a file that was accepted can be read again.
        (long) (RepositoryLimits.MAX_FILE_BYTES * shareBeside(0) * 4));
  }

  private double shareBeside(double usedMib) {
    return Math.max(MIN_SHARE, (ownHeapMib - BASE_MIB - usedMib) / FULL_READING_MIB);
  }

  /**
   * One problem for each node that could not hold these plans and the orphans that they leave. A
   * commit that adds no plan and little else passes, or a node that is already too small would
   * block every move and revert.
   */
  List<SourceProblem> refusals(
      SourceFile at, List<Plan> plans, List<Plan> stored, Map<NodeName, NodeDrivers> nodes) {
    Map<PlanName, Plan> kept = new HashMap<>();
    stored.forEach(plan -> kept.put(plan.name(), plan));
    plans.forEach(plan -> kept.put(plan.name(), plan));
    long before = cost(stored);
    long needed = BASE_MIB + mib(cost(kept.values()));
    List<SourceProblem> problems = new ArrayList<>();
    List<Plan> inUse = kept.values().stream().filter(plan -> !plan.retired()).toList();
    if (inUse.size() > stored.size() || cost(inUse) - before > before / 100) {
      nodes.forEach(
          (name, node) -> {
            Integer heap = node.heapMib();
            if (heap != null && heap < needed) {
              problems.add(
                  new SourceProblem(
                      SourcePosition.startOf(at.path()),
                      "the cluster would have %d plans, which need a heap of %d MiB on every node, and node %s has %d MiB; revert the commit, or raise -Xmx there"
                          .formatted(kept.size(), needed, name, heap)));
            }
          });
    }
    return problems;
  }

  private long cost(Collection<Plan> plans) {
    return plans.stream().mapToLong(plan -> costs.computeIfAbsent(plan, HeapLimits::costOf)).sum();
  }

  private static long costOf(Plan plan) {
    String json = RecordCodec.encode(plan);
    return (long) BYTES_PER_CHARACTER * json.length()
        + (long) BYTES_PER_VALUE * CharMatcher.is(',').countIn(json);
  }

  private static long mib(long bytes) {
    return bytes >> 20;
  }
}
