package io.fenceline.lab.faults;

import io.fenceline.core.status.PlanStatus;
import io.fenceline.lab.support.Api;
import io.fenceline.model.command.Finding;
import io.fenceline.model.command.Remedy;
import io.fenceline.model.plan.NodeName;
import io.fenceline.model.state.Phase;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Knows nothing of the faults, and does what the status, a refusal or a failed command says to do.
 * Like a person, it lets a finding stand for a moment first, and a drastic one for longer.
 */
final class ScriptedOperator {
  private static final Duration MOMENT = Duration.ofSeconds(1);
  private static final Duration BEFORE_REPEATING = Duration.ofSeconds(4);
  private static final Duration BEFORE_MANUAL_WORK = Duration.ofSeconds(10);
  private static final Duration BEFORE_DRASTIC = Duration.ofSeconds(20);

  /** The runbook's answer to a lost quorum. */
  private static final SuggestedCommand BRING_BACK_ETCD = new SuggestedCommand("bring-back", "");

  private final Recorder recorder;
  private final StatusPollers pollers;
  private final CommandSender commandSender;
  private final PlanHistoryCollector planHistoryCollector;
  private final Map<String, LabMachine> machines;
  private final Map<SuggestedCommand, Long> offeredSince = new LinkedHashMap<>();
  private final Map<SuggestedCommand, Long> lastTried = new HashMap<>();
  private Optional<Api.Answer> lastAnswer = Optional.empty();

  ScriptedOperator(
      CommandSender commandSender,
      PlanHistoryCollector planHistoryCollector,
      Map<String, LabMachine> machines) {
    this.recorder = commandSender.recorder();
    this.pollers = commandSender.watchers();
    this.commandSender = commandSender;
    this.planHistoryCollector = planHistoryCollector;
    this.machines = machines;
  }

  /** A refused move stays on the list until the next commit, and asks for nothing. */
  static boolean isHealthy(PlanStatus status) {
    return status.state() == Phase.ACTIVE
        && status.canFailOver()
        && (status.replication().lossless() || status.replication().mode().equals("manual"))
        && status.fencingHealth() == PlanStatus.Health.HEALTHY
        && findings(status).findAny().isEmpty()
        && !FaultInjector.isReturningToStandby(status)
        && status.sites().values().stream().anyMatch(PlanStatus.SiteStatus::standbyReady);
  }

  /**
   * Looks once, and does one thing at most.
   *
   * @param mayTouchHosts false while faults stand, which the operator must not heal
   */
  void step(boolean mayTouchHosts) {
    Optional<PlanStatus> status = pollers.status();
    List<SuggestedCommand> offered = status.map(this::offers).orElse(List.of(BRING_BACK_ETCD));
    offeredSince.keySet().retainAll(offered);
    offered.forEach(suggestedCommand -> offeredSince.putIfAbsent(suggestedCommand, recorder.now()));
    offered.stream()
        .filter(suggestedCommand -> mayTouchHosts || !isByHand(suggestedCommand))
        .filter(
            suggestedCommand ->
                hasRun(offeredSince.get(suggestedCommand), delayBefore(suggestedCommand)))
        .filter(
            suggestedCommand ->
                hasRun(lastTried.getOrDefault(suggestedCommand, 0L), BEFORE_REPEATING))
        .min(
            Comparator.comparingLong(
                suggestedCommand -> lastTried.getOrDefault(suggestedCommand, 0L)))
        .ifPresent(this::follow);
  }

  private List<SuggestedCommand> offers(PlanStatus status) {
    if (isHealthy(status)) {
      lastAnswer = Optional.empty();
      lastTried.clear();
      return List.of();
    }
    List<String> texts = new ArrayList<>(findings(status).map(ScriptedOperator::wayOn).toList());
    // A return to standby is left to run, unless the owner that it would follow has stopped.
    boolean returning =
        FaultInjector.isReturningToStandby(status) && status.state() != Phase.STOPPED;
    if (!returning) {
      lastAnswer.flatMap(this::outcome).ifPresent(text -> texts.add(0, text));
    }
    List<SuggestedCommand> offers =
        texts.stream()
            .flatMap(text -> Stream.concat(nodesToStart(text), SuggestedCommand.in(text).stream()))
            .map(suggestedCommand -> withSite(suggestedCommand, status))
            .filter(suggestedCommand -> isSensible(suggestedCommand, status))
            .filter(suggestedCommand -> !returning || isByHand(suggestedCommand))
            .distinct()
            .toList();
    return offers.stream()
        .filter(suggestedCommand -> !offers.contains(discarding(suggestedCommand)))
        .toList();
  }

  private static SuggestedCommand discarding(SuggestedCommand suggestedCommand) {
    return new SuggestedCommand(
        suggestedCommand.verb(), suggestedCommand.options() + " --discard-diverged");
  }

  /** The remedy for a silent node has no command line, so the operator makes up its own. */
  private Stream<SuggestedCommand> nodesToStart(String text) {
    return machines.keySet().stream()
        .filter(node -> text.contains(Remedy.serve(new NodeName(node)).text()))
        .map(node -> new SuggestedCommand("serve", "--node " + node));
  }

  /**
   * Where something must be repaired, all that can be wrong with a host is that it is not running.
   */
  private static String wayOn(Finding finding) {
    return finding.next()
        + (needsRepair(finding) ? "; fenceline mend --site " + finding.site() : "");
  }

  private static boolean needsRepair(Finding finding) {
    Remedy.Action first = finding.remedies().get(0).action();
    return finding.site() != null
        && switch (finding.code()) {
          case DEVICE_SILENT,
              SHIELD_DOWN,
              SHIELD_STUCK,
              PROMOTION_STUCK,
              NOT_ARMED,
              QUORUM_UNREAD ->
              true;
          // A missing driver has this code too, and only advice as its remedy.
          case DEVICE_FAILING -> first != Remedy.Action.MANUAL;
          // These are about a debt if they offer a fence, and about a failover otherwise.
          case SITE_DOWN, FENCE_FAILED -> first == Remedy.Action.FENCE;
          default -> false;
        };
  }

  private static Stream<Finding> findings(PlanStatus status) {
    return Stream.concat(status.attention().stream(), status.cannotFailOver().stream())
        .filter(finding -> finding.code() != Finding.Code.MOVE_REFUSED)
        // Its way on is to wait, or to abort what may be going well.
        .filter(finding -> finding.code() != Finding.Code.BUSY || status.operation() == null);
  }

  private Optional<String> outcome(Api.Answer answer) {
    if (answer.status() != 202) {
      return Optional.of(answer.body());
    }
    planHistoryCollector.catchUp();
    return planHistoryCollector.failureOf(answer.json().path("operation").asString(""));
  }

  /**
   * Where the choice is left open, it is the site that does not hold the plan or is not getting it.
   */
  private static SuggestedCommand withSite(SuggestedCommand suggestedCommand, PlanStatus status) {
    Object taken = status.operation() == null ? status.owner() : status.operation().to();
    Object other =
        status.sites().keySet().stream()
            .filter(site -> !site.equals(taken))
            .findFirst()
            .orElseThrow();
    return new SuggestedCommand(
        suggestedCommand.verb(), suggestedCommand.options().replace("SITE", other.toString()));
  }

  /**
   * It attests nothing, and gives up no data while the owner is well. It ends a relax once a
   * standby is in sync.
   */
  private static boolean isSensible(SuggestedCommand suggestedCommand, PlanStatus status) {
    boolean ownerIsWell =
        status.state() == Phase.ACTIVE
            && status.attention().stream()
                .noneMatch(it -> Objects.equals(it.site(), status.owner()));
    return suggestedCommand.attests().isEmpty()
        && (!suggestedCommand.endsRelax() || status.replication().lossless())
        && !(ownerIsWell && suggestedCommand.acceptsLoss())
        && (!suggestedCommand.verb().equals("standby") || suggestedCommand.has("--site"));
  }

  private static boolean isByHand(SuggestedCommand suggestedCommand) {
    return suggestedCommand.equals(BRING_BACK_ETCD)
        || List.of("serve", "mend").contains(suggestedCommand.verb());
  }

  private static Duration delayBefore(SuggestedCommand suggestedCommand) {
    if (isByHand(suggestedCommand)) {
      return BEFORE_MANUAL_WORK;
    }
    if (suggestedCommand.has("--discard-diverged")) {
      return Duration.ZERO;
    }
    boolean drastic =
        suggestedCommand.acceptsLoss()
            || (List.of("abort", "prepare", "relax").contains(suggestedCommand.verb())
                && !suggestedCommand.endsRelax());
    return drastic ? BEFORE_DRASTIC : MOMENT;
  }

  private void follow(SuggestedCommand suggestedCommand) {
    if (suggestedCommand.equals(BRING_BACK_ETCD)) {
      machines.values().forEach(this::powerOn);
    } else if (suggestedCommand.verb().equals("serve")) {
      powerOn(machines.get(suggestedCommand.value("--node").orElseThrow()));
    } else if (suggestedCommand.verb().equals("mend")) {
      fix(machines.get(suggestedCommand.value("--site").orElseThrow()));
    } else {
      lastAnswer = commandSender.send(suggestedCommand);
    }
    lastTried.put(suggestedCommand, recorder.now());
  }

  private void fix(LabMachine machine) {
    if (!machine.host().isUp()) {
      powerOn(machine);
    } else if (!machine.site().db().isRunning()) {
      commandSender.byHand("start PostgreSQL at " + machine.name(), machine::ensurePostgres);
    }
  }

  private void powerOn(LabMachine machine) {
    if (!machine.host().isUp()) {
      commandSender.byHand("power on " + machine.name(), machine::powerOn);
    }
  }

  private boolean hasRun(long since, Duration length) {
    return recorder.now() - since >= length.toNanos();
  }
}
