package io.fenceline.engine.store;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.fenceline.engine.port.Store;
import io.fenceline.engine.port.Transaction;
import io.fenceline.model.plan.Plan;
import io.fenceline.model.plan.PlanName;
import io.fenceline.model.plan.SiteName;
import io.fenceline.model.state.AutomationState;
import io.fenceline.model.state.DrillState;
import io.fenceline.model.state.GitSyncState;
import io.fenceline.model.state.Operation;
import io.fenceline.model.state.Ownership;
import io.fenceline.model.state.PendingPreflight;
import io.fenceline.model.state.PlanState;
import io.fenceline.model.state.ReplicationState;
import io.fenceline.model.state.RestartProgress;
import io.fenceline.model.state.RoutingState;
import io.fenceline.model.state.ShieldGuard;
import io.fenceline.model.state.SiteState;
import io.fenceline.model.state.Tick;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A {@link PlanState} as it is stored. Every decision rewrites the state, and few change the plan
 * in force. So that plan has a key of its own, its <em>definition</em>, and the state has only its
 * hash.
 *
 * <p>A definition is written only in a transaction that also writes the state. At any one revision
 * of the store the two therefore match, and a state whose definition does not is damaged.
 *
 * @param plan only in format 1, which kept the plan in the state
 * @param planHash the hash of the definition; null in format 1
 */
public record PlanStateRecord(
    @Nullable Plan plan,
    @Nullable String planHash,
    Tick tick,
    Ownership ownership,
    Map<SiteName, SiteState> sites,
    @Nullable Operation operation,
    @Nullable PendingPreflight preflight,
    ShieldGuard guard,
    AutomationState automation,
    GitSyncState sync,
    @Nullable RestartProgress restart,
    @Nullable ReplicationState replication,
    @Nullable RoutingState routing,
    @Nullable DrillState drills) {
  public PlanStateRecord {
    // Jackson reports the exception, so a record that lacks one of these is refused as damaged.
    requireNonNull(tick, "tick");
    requireNonNull(ownership, "ownership");
    requireNonNull(sites, "sites");
  }

  /**
   * The writes that store a state. They must go in one transaction.
   *
   * @param stored the definition of the state that is being replaced, or null if there is none
   */
  public static List<Transaction.Write> writes(PlanState state, @Nullable HashedPlan stored) {
    if (stored != null && stored.plan().equals(state.plan())) {
      return List.of(write(state, stored.hash()));
    }
    Transaction.Write definition =
        RecordCodec.put(StoreKeys.definition(state.plan().name()), state.plan());
    return List.of(definition, write(state, Sha256.of(String.valueOf(definition.value()))));
  }

  private static Transaction.Write write(PlanState state, String planHash) {
    return RecordCodec.put(
        StoreKeys.planState(state.plan().name()),
        new PlanStateRecord(
            null,
            planHash,
            state.tick(),
            state.ownership(),
            state.sites(),
            state.operation(),
            state.preflight(),
            state.guard(),
            state.automation(),
            state.sync(),
            state.restart(),
            state.replication().equals(ReplicationState.UNMANAGED) ? null : state.replication(),
            state.routing().equals(RoutingState.NONE) ? null : state.routing(),
            state.drills().equals(DrillState.NONE) ? null : state.drills()));
  }

  /** Reads a state from its two keys, which must have been read at one revision. */
  public static PlanState read(Store.Entry state, Store.@Nullable Entry definition) {
    return RecordCodec.decode(state, PlanStateRecord.class)
        .value()
        .toState(
            new PlanName(StoreKeys.lastSegment(state.key())),
            definition == null ? null : HashedPlan.read(definition));
  }

  /** Whether {@link #toState} would take this definition. */
  public boolean fits(@Nullable HashedPlan definition) {
    return planGiven(definition) != null;
  }

  /** Throws {@link UnreadableRecordException} unless the definition is the one that it names. */
  public PlanState toState(PlanName name, @Nullable HashedPlan definition) {
    Plan inForce = planGiven(definition);
    if (inForce == null) {
      throw new UnreadableRecordException(
          StoreKeys.planState(name),
          "its plan, %s, is missing or does not have the SHA-256 %s. Put that record back, or delete %s and recover the plan"
              .formatted(StoreKeys.definition(name), planHash, StoreKeys.planState(name)));
    }
    return new PlanState(
        inForce,
        tick,
        ownership,
        sites,
        operation,
        preflight,
        guard,
        automation,
        sync,
        restart,
        requireNonNullElse(replication, ReplicationState.UNMANAGED),
        requireNonNullElse(routing, RoutingState.NONE),
        requireNonNullElse(drills, DrillState.NONE));
  }

  private @Nullable Plan planGiven(@Nullable HashedPlan definition) {
    return definition != null && definition.hash().equals(planHash) ? definition.plan() : plan;
  }
}
