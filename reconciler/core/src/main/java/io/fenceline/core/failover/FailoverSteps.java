package io.fenceline.core.failover;

import io.fenceline.core.route.RouteHolds;
import io.fenceline.kernel.Draft;
import io.fenceline.kernel.StepResult;
import io.fenceline.model.command.Command;
import io.fenceline.model.plan.SiteName;
import io.fenceline.model.state.Operation;
import io.fenceline.model.state.Ownership;
import java.util.ArrayList;
import java.util.Collections;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.function.BiFunction;

/**
 * What each kind of change of owner does: the table of steps. {@link OperationRule} runs it, and no
 * other class looks at an operation's kind. They ask whether its procedure {@link #has} a step.
 *
 * <p>A procedure has up to three stages, which the revoke and the grant divide. A switchover has
 * one more before them, if the owner's driver can prepare for it. Only the stage is stored, never
 * the step. On every decision the steps of the current stage are run from the top, until one is not
 * done. A step is therefore a condition: if a fence comes undone while the destination is catching
 * up, the next decision stops at the fence again. Steps that are on one line run side by side.
 *
 * <p>To add a step, write a method that asks for the device calls that are still missing and
 * returns a {@link StepResult}, name it in {@link Step}, and put it in the table. It will be called
 * many times, so it must tell from the recorded readings and attempts that its work is done. The
 * last line of a stage ends that stage, so a step that may wait goes above that line.
 *
 * <p>When you write a step, keep in mind:
 *
 * <ul>
 *   <li>Before the revoke, the old owner is {@code draft.owner()}. {@code operation.from()} is set
 *       only by the revoke.
 *   <li>A step has no start time of its own. Use {@code operation.stageBegan()} as its timer, or
 *       store a new {@code Tick} in the {@link Operation}.
 *   <li>The revoke raises the generation, and the outcome of a call from an earlier generation is
 *       dropped. So a step before the revoke must wait for its calls.
 *   <li>An operation may never reach its later steps: it can be called off, turned back, replaced,
 *       or ended by a freeze. So do not rely on a later step to undo a change. Store a mark in the
 *       state before the change, and add a {@code Rule} that undoes it whenever the mark is set and
 *       no operation needs it. Shields work this way.
 *   <li>Some steps also tell other code how to behave. For example, {@link OwnerChange} chooses the
 *       fence levels by whether the procedure has {@link Step#STOP_OLD_OWNER}. Search for a step's
 *       uses before you remove it.
 * </ul>
 */
public final class FailoverSteps {
  /** A switchover: {@code failover --planned}, or a move that was committed to Git. */
  private static final FailoverSteps PLANNED =
      startedAs("planned failover to")
          .onlyIf(Precondition.DESTINATION_READY, Precondition.NO_BLOCKER_EXPECTED)
          .preparing(IfBlocked.CALL_OFF)
          .then(Step.PREPARE_OWNER)
          .then(Step.AWAIT_STANDBY)
          .then(Step.END_PREPARATION)
          .beforeRevoke(IfBlocked.CALL_OFF)
          .then(Step.RAISE_SHIELDS)
          .then(Step.RECHECK_BEFORE_REVOKE)
          .then(Step.CHECK_LOSS_BEFORE_REVOKE)
          .then(Step.CHECK_JOURNALS)
          .then(Step.HOLD_ROUTES)
          .then(Step.REVOKE)
          .beforeGrant(IfBlocked.GO_BACK)
          .then(Step.STOP_OLD_OWNER)
          .then(Step.CHECK_JOURNALS)
          .then(Step.CATCH_UP, Step.DRAIN)
          .then(Step.CHECK_LOSS_BEFORE_GRANT)
          .then(Step.CHECK_SHIELDS, Step.AWAIT_OLD_CALLS, Step.AWAIT_EVACUATION, Step.CHECK_PROBES)
          .then(Step.CONFIRM)
          .then(Step.GRANT)
          .afterGrant(IfBlocked.REPORT_STUCK)
          .then(Step.GO_BACK_WITHOUT_JOURNAL)
          .then(Step.UNFENCE)
          .then(Step.REPOINT_STANDBYS, Step.START_COOLDOWN, Step.ACTIVATE);

  /** An unplanned failover, manual or automatic. The owner may be dead, or only cut off. */
  private static final FailoverSteps FAILOVER =
      startedAs("failover to")
          .onlyIf(Precondition.DESTINATION_READY, Precondition.QUORUM_READABLE)
          .shieldingInAnyCase()
          .beforeRevoke(IfBlocked.CALL_OFF)
          .then(Step.RAISE_SHIELDS)
          .then(Step.CHECK_LOSS_BEFORE_REVOKE)
          .then(Step.REVOKE)
          .beforeGrant(IfBlocked.WAIT)
          .then(Step.FENCE_OTHERS)
          .then(Step.CATCH_UP)
          .then(Step.CHECK_LOSS_BEFORE_GRANT)
          .then(Step.CHECK_SHIELDS, Step.AWAIT_OLD_CALLS, Step.AWAIT_EVACUATION, Step.CHECK_PROBES)
          .then(Step.CONFIRM)
          .then(Step.GRANT)
          .afterGrant(IfBlocked.REPORT_STUCK)
          .then(Step.CUT_OPTIONAL_POWER, Step.UNFENCE)
          .then(Step.REPOINT_STANDBYS, Step.START_COOLDOWN, Step.ACTIVATE);

  /**
   * Back to the last owner: an abort, a planned failover that turned back, or the restart of a
   * stopped owner. That site may be powered off, so its shields cannot be raised first.
   */
  private static final FailoverSteps RETURN =
      startedAs("going back to")
          .beforeRevoke(IfBlocked.CALL_OFF)
          .then(Step.REVOKE)
          .beforeGrant(IfBlocked.WAIT)
          .then(Step.FENCE_OTHERS)
          .then(Step.CATCH_UP)
          .then(Step.CHECK_LOSS_BEFORE_GRANT)
          .then(Step.CHECK_SHIELDS, Step.AWAIT_OLD_CALLS, Step.AWAIT_EVACUATION, Step.CHECK_PROBES)
          .then(Step.CONFIRM)
          .then(Step.GRANT)
          .afterGrant(IfBlocked.REPORT_STUCK)
          .then(Step.UNFENCE)
          .then(Step.REPOINT_STANDBYS, Step.START_COOLDOWN, Step.ACTIVATE);

  /** {@code recover} of a frozen plan. Nobody knows who wrote last, so there is no loss limit. */
  private static final FailoverSteps RECOVERY =
      startedAs("recovery to")
          .shieldingInAnyCase()
          .beforeRevoke(IfBlocked.CALL_OFF)
          .then(Step.REVOKE_ALL_SITES)
          .beforeGrant(IfBlocked.WAIT)
          .then(Step.FENCE_OTHERS)
          .then(Step.CATCH_UP)
          .then(Step.CHECK_SHIELDS, Step.AWAIT_OLD_CALLS, Step.AWAIT_EVACUATION, Step.CHECK_PROBES)
          .then(Step.CONFIRM)
          .then(Step.GRANT)
          .afterGrant(IfBlocked.REPORT_STUCK)
          .then(Step.UNFENCE)
          .then(Step.REPOINT_STANDBYS, Step.START_COOLDOWN, Step.ACTIVATE);

  /** A new plan goes to its initial owner. There is nothing to revoke, and nobody is fenced. */
  private static final FailoverSteps ADOPTION =
      startedAs("adoption by")
          .beforeRevoke(IfBlocked.STAY_PENDING)
          .then(Step.CHECK_PROBES, Step.VERIFY_OTHERS_FENCED)
          .then(Step.GRANT_FIRST_GENERATION)
          .afterGrant(IfBlocked.REPORT_STUCK)
          .then(Step.UNFENCE)
          .then(Step.ACTIVATE);

  /**
   * The steps, roughly in the order in which they run, each with the method that carries it out.
   */
  @SuppressWarnings("ImmutableEnumChecker") // References to static methods have no state.
  public enum Step {
    /** Has the owner do what it can of a clean stop while it serves, such as a checkpoint. */
    PREPARE_OWNER(PrepareSteps::prepareOwner),
    /**
     * Waits until the destination is within {@code max_lag_bytes}, for as long as its lag falls.
     */
    AWAIT_STANDBY(PrepareSteps::awaitStandby),
    /** Goes on to the next stage. */
    END_PREPARATION(PrepareSteps::endPreparation),

    /**
     * Makes the destination refuse traffic from the other sites, if {@link NeededShields} says so.
     */
    RAISE_SHIELDS(RevokeSteps::raiseShields),
    /** After a preparation, judges the destination and the other sites again. */
    RECHECK_BEFORE_REVOKE(PrepareSteps::recheckBeforeRevoke),
    /** Judges {@code max_loss_seconds} again, because raising the shields can take long. */
    CHECK_LOSS_BEFORE_REVOKE(LossLimit::checkBeforeRevoke),
    /** The nodes that unfence the destination must be able to write their journals. */
    CHECK_JOURNALS(JournalSteps::checkJournals),
    /** Has the routes keep clients waiting. They are released when no operation needs that. */
    HOLD_ROUTES(RouteHolds::holdRoutes),
    /** Takes the plan from its owner and raises the generation. Every lease becomes inactive. */
    REVOKE(RevokeSteps::revoke),
    /** The revoke of a frozen plan: skips many generations, and suspects every site of running. */
    REVOKE_ALL_SITES(RevokeSteps::revokeAllSites),

    /**
     * Fences the old owner at its workload level, with one attempt and no power cut. An owner with
     * no such level is fenced at any level. Third sites must be fenced already.
     */
    STOP_OLD_OWNER(FenceSteps::stopOldOwner),
    /**
     * Fences every other site that may be active, level by level, until it is proven fenced,
     * attested down, or past its armed self-fence.
     */
    FENCE_OTHERS(FenceSteps::fenceOthers),
    /** Has the destination fetch every acknowledged write that a reachable site holds. */
    CATCH_UP(CatchUp::catchUp),
    /** Waits for a lag of zero at workloads whose driver has no positions to catch up to. */
    DRAIN(CatchUp::drain),
    /** Applies {@code max_loss_seconds}, unless the old owner's final position was reached. */
    CHECK_LOSS_BEFORE_GRANT(LossLimit::checkBeforeGrant),
    /** The shields that are needed, now that the proofs are known, must be up. */
    CHECK_SHIELDS(GrantSteps::checkShields),
    /** Waits until no earlier fence call can still land on the destination. */
    AWAIT_OLD_CALLS(GrantSteps::awaitOldCalls),
    /** If an evacuation revoked the plan along with others, waits for the plan's turn. */
    AWAIT_EVACUATION(GrantSteps::awaitEvacuation),
    /** A probe that answers "primary" at another site vetoes the grant. */
    CHECK_PROBES(GrantSteps::checkProbes),
    /**
     * Reads every proof, probe and shield once more. It must come directly before the grant, alone
     * on its line. It only waits: a bad reading makes an earlier step fail.
     */
    CONFIRM(GrantSteps::confirm),
    /** Gives the plan to the destination. A site with no durable proof now owes a fence. */
    GRANT(GrantSteps::grant),

    /** Reads the other sites' proofs once more, and changes no device. */
    VERIFY_OTHERS_FENCED(Adoption::verifyOthersFenced),
    /** Gives a new plan to its initial owner. No site owes a fence. */
    GRANT_FIRST_GENERATION(Adoption::grantFirstGeneration),

    /** Tries the old owner's optional power fences, now that nothing is needed from its host. */
    CUT_OPTIONAL_POWER(PromotionSteps::cutOptionalPower),
    /** Returns to the old owner if the promotion is stuck because a journal cannot be written. */
    GO_BACK_WITHOUT_JOURNAL(JournalSteps::goBackIfStuck),
    /** Releases the new owner's fences layer by layer, which promotes its database. */
    UNFENCE(PromotionSteps::unfence),
    /** Marks the standbys that are to follow the new owner. They do so after the operation. */
    REPOINT_STANDBYS(PromotionSteps::repointStandbys),
    /** Starts the time during which no automatic failover begins. */
    START_COOLDOWN(PromotionSteps::startCooldown),
    /** Makes the plan ACTIVE, and ends the operation. */
    ACTIVATE(PromotionSteps::activate);

    private final BiFunction<Draft, Operation, StepResult> implementation;

    Step(BiFunction<Draft, Operation, StepResult> implementation) {
      this.implementation = implementation;
    }

    StepResult run(Draft draft, Operation operation) {
      return implementation.apply(draft, operation);
    }
  }

  /** What {@link Eligibility} demands before a request is accepted, besides the loss limit. */
  enum Precondition {
    /** The destination is a standby, which must be reachable and within {@code max_lag_bytes}. */
    DESTINATION_READY,
    /** Under quorum commit, enough standbys answer to hold every acknowledged write. */
    QUORUM_READABLE,
    /** Going by fresh readings, no step would block. Otherwise it would stop an owner in vain. */
    NO_BLOCKER_EXPECTED
  }

  /** What {@link OperationRule} does when a step has been tried and has failed. */
  enum IfBlocked {
    /** Fails the operation. Nothing has been revoked, so the owner goes on serving. */
    CALL_OFF,
    /** Replaces the operation with a return to the old owner. */
    GO_BACK,
    /** Makes the plan BLOCKED, and keeps trying. */
    WAIT,
    /** Leaves the plan PROMOTING, reports the promotion as stuck, and keeps trying. */
    REPORT_STUCK,
    /** Leaves the plan PENDING, shows the obstacle in its status, and keeps trying. */
    STAY_PENDING
  }

  /** The steps of one stage. The lines run in order, and the steps on a line side by side. */
  record StageSteps(Operation.Stage stage, IfBlocked ifBlocked, List<List<Step>> lines) {}

  private final String startMessage;
  private final Set<Precondition> preconditions = EnumSet.noneOf(Precondition.class);
  private final List<StageSteps> stages = new ArrayList<>();
  private final Set<Step> steps = EnumSet.noneOf(Step.class);
  private boolean shieldsInAnyCase;

  private FailoverSteps(String startMessage) {
    this.startMessage = startMessage;
  }

  public static FailoverSteps of(Operation.Kind kind) {
    return switch (kind) {
      case PLANNED -> PLANNED;
      case FAILOVER -> FAILOVER;
      case RETURN -> RETURN;
      case RECOVERY -> RECOVERY;
      case ADOPTION -> ADOPTION;
    };
  }

  public static FailoverSteps of(Operation operation) {
    return of(operation.kind());
  }

  /** The kind of operation that a {@code failover} command starts. */
  static Operation.Kind kindFor(Command.Failover failover, Ownership ownership) {
    if (failover.to().equals(ownership.lastOwner())) {
      return Operation.Kind.RETURN;
    }
    return failover.planned() ? Operation.Kind.PLANNED : Operation.Kind.FAILOVER;
  }

  public boolean has(Step step) {
    return steps.contains(step);
  }

  boolean requires(Precondition precondition) {
    return preconditions.contains(precondition);
  }

  /** Whether it raises {@code unproven} shields even if every other site is durably fenced. */
  boolean shieldsInAnyCase() {
    return shieldsInAnyCase;
  }

  /** Whether it may fence a site at all. */
  public boolean fencesAnySite() {
    return has(Step.FENCE_OTHERS) || has(Step.STOP_OLD_OWNER);
  }

  /** Whether it gives the plan back to the old owner rather than wait for a step that failed. */
  boolean goesBackIfBlocked() {
    return stages.stream().anyMatch(stage -> stage.ifBlocked() == IfBlocked.GO_BACK);
  }

  List<StageSteps> stages() {
    return Collections.unmodifiableList(stages);
  }

  StageSteps in(Operation.Stage stage) {
    return stages.stream().filter(each -> each.stage() == stage).findFirst().orElseThrow();
  }

  /** The history's entry for its start. */
  String startMessage(SiteName destination) {
    return startMessage + " " + destination;
  }

  // The rest only builds the table above.

  private static FailoverSteps startedAs(String startMessage) {
    return new FailoverSteps(startMessage);
  }

  private FailoverSteps onlyIf(Precondition... required) {
    Collections.addAll(preconditions, required);
    return this;
  }

  private FailoverSteps shieldingInAnyCase() {
    shieldsInAnyCase = true;
    return this;
  }

  private FailoverSteps preparing(IfBlocked ifBlocked) {
    return addStage(Operation.Stage.PREPARE, ifBlocked);
  }

  private FailoverSteps beforeRevoke(IfBlocked ifBlocked) {
    return addStage(Operation.Stage.RAISE, ifBlocked);
  }

  private FailoverSteps beforeGrant(IfBlocked ifBlocked) {
    return addStage(Operation.Stage.FENCE, ifBlocked);
  }

  private FailoverSteps afterGrant(IfBlocked ifBlocked) {
    return addStage(Operation.Stage.UNFENCE, ifBlocked);
  }

  private FailoverSteps addStage(Operation.Stage stage, IfBlocked ifBlocked) {
    stages.add(new StageSteps(stage, ifBlocked, new ArrayList<>()));
    return this;
  }

  private FailoverSteps then(Step... sideBySide) {
    stages.get(stages.size() - 1).lines().add(List.of(sideBySide));
    Collections.addAll(steps, sideBySide);
    return this;
  }
}
