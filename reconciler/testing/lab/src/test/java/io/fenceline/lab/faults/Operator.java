package io.fenceline.lab.faults;

import io.fenceline.core.command.Finding;
import io.fenceline.core.state.Phase;
import io.fenceline.core.view.PlanStatus;
import io.fenceline.lab.support.Api;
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
final class Operator {
  private static final Duration MOMENT = Duration.ofSeconds(1);
  private static final Duration BEFORE_REPEATING = Duration.ofSeconds(4);
  private static final Duration BEFORE_WALKING_OVER = Duration.ofSeconds(10);
  private static final Duration BEFORE_DRASTIC = Duration.ofSeconds(20);

  /** The runbook's answer to a lost quorum. */
  private static final Advice BRING_BACK_ETCD = new Advice("bring-back", "");

  private final Recorder recorder;
  private final Watchers watchers;
  private final Console console;
  private final Chronicle chronicle;
  private final Map<String, Machine> machines;
  private final Map<Advice, Long> offeredSince = new LinkedHashMap<>();
  private final Map<Advice, Long> lastTried = new HashMap<>();
  private Optional<Api.Answer> lastAnswer = Optional.empty();

  Operator(Console console, Chronicle chronicle, Map<String, Machine> machines) {
    this.recorder = console.recorder();
    this.watchers = console.watchers();
    this.console = console;
    this.chronicle = chronicle;
    this.machines = machines;
  }

  /** A refused move stays on the list until the next commit, and asks for nothing. */
  static boolean isHealthy(PlanStatus status) {
    return status.state() == Phase.ACTIVE
        && status.canFailOver()
        && status.fencingHealth() == PlanStatus.Health.HEALTHY
        && findings(status).findAny().isEmpty()
        && !Nemesis.isReturningToStandby(status)
        && status.sites().values().stream().anyMatch(PlanStatus.SiteStatus::standbyReady);
  }

  /**
   * Looks once, and does one thing at most.
   *
   * @param mayTouchHosts false while faults stand, which the operator must not heal
   */
  void step(boolean mayTouchHosts) {
    Optional<PlanStatus> status = watchers.status();
    List<Advice> offered = status.map(this::offers).orElse(List.of(BRING_BACK_ETCD));
    offeredSince.keySet().retainAll(offered);
    offered.forEach(advice -> offeredSince.putIfAbsent(advice, recorder.now()));
    offered.stream()
        .filter(advice -> mayTouchHosts || !isByHand(advice))
        .filter(advice -> hasRun(offeredSince.get(advice), hesitation(advice)))
        .filter(advice -> hasRun(lastTried.getOrDefault(advice, 0L), BEFORE_REPEATING))
        .min(Comparator.comparingLong(advice -> lastTried.getOrDefault(advice, 0L)))
        .ifPresent(this::follow);
  }

  private List<Advice> offers(PlanStatus status) {
    if (isHealthy(status)) {
      lastAnswer = Optional.empty();
      lastTried.clear();
      return List.of();
    }
    List<String> texts = new ArrayList<>(findings(status).map(Operator::wayOn).toList());
    // A return to standby is left to run, unless the owner that it would follow has stopped.
    boolean returning = Nemesis.isReturningToStandby(status) && status.state() != Phase.STOPPED;
    if (!returning) {
      lastAnswer.flatMap(this::outcome).ifPresent(text -> texts.add(0, text));
    }
    List<Advice> offers =
        texts.stream()
            .flatMap(text -> Advice.in(text).stream())
            .map(advice -> withSite(advice, status))
            .filter(advice -> isSensible(advice, status))
            .filter(advice -> !returning || isByHand(advice))
            .distinct()
            .toList();
    return offers.stream().filter(advice -> !offers.contains(discarding(advice))).toList();
  }

  private static Advice discarding(Advice advice) {
    return new Advice(advice.verb(), advice.options() + " --discard-diverged");
  }

  /**
   * Where it says to mend something, all that can be wrong with a host is that it is not running.
   */
  private static String wayOn(Finding finding) {
    boolean mend =
        finding.site() != null && finding.next().matches("(mend it|fix it|bring its|bring back).*");
    return finding.next() + (mend ? "; fenceline mend --site " + finding.site() : "");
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
    chronicle.catchUp();
    return chronicle.failureOf(answer.json().path("operation").asString(""));
  }

  /**
   * Where the choice is left open, it is the site that does not hold the plan or is not getting it.
   */
  private static Advice withSite(Advice advice, PlanStatus status) {
    Object taken = status.operation() == null ? status.owner() : status.operation().to();
    Object other =
        status.sites().keySet().stream()
            .filter(site -> !site.equals(taken))
            .findFirst()
            .orElseThrow();
    return new Advice(advice.verb(), advice.options().replace("SITE", other.toString()));
  }

  /** It attests nothing, and gives up no data while the owner is well. */
  private static boolean isSensible(Advice advice, PlanStatus status) {
    boolean ownerIsWell =
        status.state() == Phase.ACTIVE
            && status.attention().stream()
                .noneMatch(it -> Objects.equals(it.site(), status.owner()));
    return advice.attests().isEmpty()
        && !(ownerIsWell && advice.acceptsLoss())
        && (!advice.verb().equals("standby") || advice.has("--site"));
  }

  private static boolean isByHand(Advice advice) {
    return advice.equals(BRING_BACK_ETCD) || List.of("serve", "mend").contains(advice.verb());
  }

  private static Duration hesitation(Advice advice) {
    if (isByHand(advice)) {
      return BEFORE_WALKING_OVER;
    }
    if (advice.has("--discard-diverged")) {
      return Duration.ZERO;
    }
    boolean drastic = advice.acceptsLoss() || List.of("abort", "prepare").contains(advice.verb());
    return drastic ? BEFORE_DRASTIC : MOMENT;
  }

  private void follow(Advice advice) {
    if (advice.equals(BRING_BACK_ETCD)) {
      machines.values().forEach(this::powerOn);
    } else if (advice.verb().equals("serve")) {
      powerOn(machines.get(advice.value("--node").orElseThrow()));
    } else if (advice.verb().equals("mend")) {
      mend(machines.get(advice.value("--site").orElseThrow()));
    } else {
      lastAnswer = console.send(advice);
    }
    lastTried.put(advice, recorder.now());
  }

  private void mend(Machine machine) {
    if (!machine.host().isUp()) {
      powerOn(machine);
    } else if (!machine.site().db().isRunning()) {
      console.byHand("start PostgreSQL at " + machine.name(), machine::ensurePostgres);
    }
  }

  private void powerOn(Machine machine) {
    if (!machine.host().isUp()) {
      console.byHand("power on " + machine.name(), machine::powerOn);
    }
  }

  private boolean hasRun(long since, Duration length) {
    return recorder.now() - since >= length.toNanos();
  }
}
