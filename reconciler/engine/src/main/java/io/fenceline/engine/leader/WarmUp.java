package io.fenceline.engine.leader;

import io.fenceline.core.whatif.AssumedDevices;
import io.fenceline.core.whatif.WhatIf;
import io.fenceline.engine.port.Devices;
import io.fenceline.engine.port.Transaction;
import io.fenceline.engine.store.HashedPlan;
import io.fenceline.engine.store.HistoryRecord;
import io.fenceline.engine.store.PlanStateRecord;
import io.fenceline.engine.store.RecordCodec;
import io.fenceline.kernel.Facts;
import io.fenceline.kernel.PlanContext;
import io.fenceline.model.call.CallRecord;
import io.fenceline.model.command.Command;
import io.fenceline.model.command.OperationId;
import io.fenceline.model.command.Origin;
import io.fenceline.model.command.Request;
import io.fenceline.model.plan.Generation;
import io.fenceline.model.plan.NodeName;
import io.fenceline.model.plan.Site;
import io.fenceline.model.plan.SiteName;
import io.fenceline.model.state.Action;
import io.fenceline.model.state.PlanState;
import io.fenceline.model.state.Tick;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;

/**
 * Runs failovers of a plan with {@link WhatIf} when a node starts, and drops the results. A real
 * failover is usually the first in its process, and would otherwise wait for classes to be loaded
 * and compiled.
 */
public final class WarmUp {
  private static final int ROUNDS = 5;
  private static final Duration LONG_AGO = Duration.ofHours(1);

  private WarmUp() {}

  /** Takes the state of an active plan. */
  public static void run(PlanState active) {
    for (int round = 0; round < ROUNDS; round++) {
      play(active, true);
      play(active, false);
    }
  }

  /** A check of the owner's probe, which a node that has never led has never made. */
  public static Optional<Devices.Task> probe(PlanState active) {
    Site owner = active.plan().site(active.upstream());
    return Optional.ofNullable(owner.probe())
        .map(
            probe ->
                Devices.Task.of(
                        active.plan().name(),
                        owner.name(),
                        probe,
                        Action.CHECK,
                        active.generation())
                    .withBegan(active.tick())
                    .withRoutine(true));
  }

  /** Returns the last state of a failover after a crash, or of a planned one. */
  public static PlanState play(PlanState active, boolean crashed) {
    Facts facts = facts(active, crashed);
    Request request =
        crashed && active.plan().failover().automatic() ? null : failover(active, !crashed);
    AssumedDevices devices =
        new AssumedDevices(
            new PlanContext(active, facts),
            active.tick().next(),
            AssumedDevices.Assumption.EXPECTED);
    WhatIf.Trace trace = WhatIf.run(active, facts, request, devices);
    for (WhatIf.Round round : trace.rounds()) {
      PlanState state = round.decision().state();
      for (Transaction.Write write :
          PlanStateRecord.writes(state, new HashedPlan("", state.plan()))) {
        RecordCodec.decode(write.key(), String.valueOf(write.text()), PlanStateRecord.class);
      }
      throughCodec(new HistoryRecord(round.decision().history()), HistoryRecord.class);
      round.before().openCalls().forEach(open -> throughCodec(open.record(), CallRecord.class));
    }
    return trace.end().state();
  }

  private static Request failover(PlanState active, boolean planned) {
    SiteName to =
        active.sites().keySet().stream()
            .filter(site -> !active.isOwner(site))
            .findFirst()
            .orElse(active.upstream());
    return new Request(
        new Origin(new OperationId("warm-up"), "", ""),
        Command.Failover.to(to).withPlanned(planned).withAcceptDataLoss(true));
  }

  /** Every node is live, except that of an owner that has crashed. */
  private static Facts facts(PlanState active, boolean crashed) {
    Map<NodeName, Facts.NodeFacts> nodes = new TreeMap<>();
    for (Site site : active.plan().sites().values()) {
      Duration silence = crashed && active.isOwner(site.name()) ? LONG_AGO : Duration.ZERO;
      nodes.put(
          site.node(),
          new Facts.NodeFacts(
              "",
              silence,
              Facts.SILENT_AFTER,
              silence,
              Duration.ZERO,
              null,
              null,
              Map.of(),
              null,
              Set.of()));
    }
    return new Facts(
        null,
        nodes,
        List.of(),
        Map.of(),
        new Facts.Desired(active.sync().commit(), active.plan()),
        LONG_AGO,
        Duration.ZERO,
        Generation.NONE,
        Tick.ZERO,
        Map.of(),
        Map.of(),
        null,
        Instant.EPOCH,
        Duration.ZERO);
  }

  private static <T> void throughCodec(T value, Class<T> type) {
    var unused = RecordCodec.decode("warm-up", RecordCodec.encode(value), type);
  }
}
