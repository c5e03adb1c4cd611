package io.fenceline.lab.faults;

import static io.fenceline.lab.faults.FaultKind.CRASH;
import static io.fenceline.lab.faults.FaultKind.DARK_SITE;
import static io.fenceline.lab.faults.FaultKind.DEAD_BMC;
import static io.fenceline.lab.faults.FaultKind.DEAFEN;
import static io.fenceline.lab.faults.FaultKind.FREEZE_NODE;
import static io.fenceline.lab.faults.FaultKind.FREEZE_POSTGRES;
import static io.fenceline.lab.faults.FaultKind.KILL_NODE;
import static io.fenceline.lab.faults.FaultKind.KILL_POSTGRES;
import static io.fenceline.lab.faults.FaultKind.MUTE;
import static io.fenceline.lab.faults.FaultKind.PARTITION;
import static io.fenceline.lab.faults.FaultKind.POWER_CUT;

import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Deque;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.stream.Stream;

/** The rounds that a seed stands for. They name roles and cues, so no outcome changes them. */
final class FaultSchedule {
  /** How a round means to change the owner. */
  enum Scenario {
    PLANNED("planned failover"),
    MOVE("move by commit"),
    MANUAL("manual failover"),
    LATE("manual failover, past the loss limit"),
    SWITCHED_ON("manual failover, and the old host switched on by hand"),
    ATTESTED("attested failover"),
    AUTOMATIC("automatic failover"),
    BACKED("failover backed by self-fencing"),
    FALSELY_ATTESTED("failover on a false attestation"),
    AUTOMATIC_AFTER_STANDBY("automatic failover, after the standby was lost"),
    MANUAL_AFTER_STANDBY("manual failover, after the standby was lost");

    final String title;

    Scenario(String title) {
      this.title = title;
    }

    /** Whether nobody asks for the failover. */
    boolean isAutomatic() {
      return this == AUTOMATIC || this == AUTOMATIC_AFTER_STANDBY;
    }

    /** Whether the failover passes the old owner with no proof. */
    boolean isUnproven() {
      return this == ATTESTED || this == FALSELY_ATTESTED || this == BACKED;
    }

    /**
     * The scenarios for a mode. Under manual replication a false attestation gives two writers.
     * Under managed replication there is no loss limit to pass.
     */
    static List<Scenario> of(ReplicationMode mode) {
      return mode.isManaged()
          ? List.of(
              PLANNED,
              MOVE,
              MANUAL,
              SWITCHED_ON,
              ATTESTED,
              AUTOMATIC,
              BACKED,
              FALSELY_ATTESTED,
              FALSELY_ATTESTED,
              AUTOMATIC_AFTER_STANDBY,
              MANUAL_AFTER_STANDBY)
          : List.of(PLANNED, MOVE, MANUAL, LATE, SWITCHED_ON, ATTESTED, AUTOMATIC, BACKED);
    }
  }

  /** A machine, by the part that it plays when the round begins. */
  enum Role {
    OWNER,
    STANDBY,
    WITNESS
  }

  /** What a blow waits for. If that never comes, it falls when the round moves on. */
  enum Trigger {
    /** Before the outage, which waits until this fault is over. */
    HEALTHY,
    START,
    FAILOVER,
    GRANT,
    RETURN_TO_STANDBY
  }

  /** A short fault on top of the story. */
  record ExtraFault(FaultKind kind, Role role, Trigger cue, Duration delay, Duration length) {}

  /**
   * A fault at the standby that ends when the owner's outage begins. Depending on its length, the
   * standby is by then in sync, out of sync, or just being dropped.
   */
  record StandbyLoss(FaultKind kind, Duration length) {}

  /**
   * One round.
   *
   * @param relaxes whether the operator lets an owner of a strict plan write alone
   * @param outage what befalls the owner first
   * @param outageLimit when that ends, if the failover has not ended before
   */
  record Round(
      Scenario story,
      boolean automatic,
      boolean selfFencing,
      boolean relaxes,
      Optional<StandbyLoss> standbyLoss,
      List<FaultKind> outage,
      Duration outageLimit,
      List<ExtraFault> blows) {
    String title() {
      return story.title
          + (automatic && !story.isAutomatic() ? ", automatic on" : "")
          + (selfFencing && story != Scenario.BACKED ? ", self-fencing on" : "")
          + (relaxes ? ", relaxed" : "");
    }
  }

  static final Duration LONG_OUTAGE = Duration.ofSeconds(45);

  /** Longer than a node may be without the store before it fences itself. */
  static final Duration HARMLESS_FAULT = Duration.ofSeconds(7);

  private static final List<FaultKind> OUTAGES =
      List.of(POWER_CUT, CRASH, PARTITION, MUTE, DEAFEN, KILL_POSTGRES, FREEZE_POSTGRES);

  /** The owner goes on taking its own clients' writes, and only its BMC can stop it. */
  private static final List<FaultKind> PARTITIONS = List.of(PARTITION, MUTE, DEAFEN);

  private static final List<List<FaultKind>> CUT_OFF =
      List.of(
          List.of(DEAD_BMC, PARTITION),
          List.of(DEAD_BMC, MUTE),
          List.of(DEAD_BMC, DEAFEN),
          List.of(DEAD_BMC, PARTITION, KILL_NODE),
          List.of(DEAD_BMC, PARTITION, FREEZE_NODE),
          List.of(DEAD_BMC, DARK_SITE));

  private static final List<FaultKind> STANDBY_LOSSES =
      List.of(PARTITION, POWER_CUT, KILL_POSTGRES, FREEZE_POSTGRES);

  /** What can strike at any moment. */
  static final List<FaultKind> SHORT_FAULTS =
      Stream.of(FaultKind.values()).filter(kind -> kind != FaultKind.FALSE_ATTESTATION).toList();

  private final Random random;
  private final ReplicationMode mode;
  private final Deck<Scenario> stories;
  private final Deck<FaultKind> kinds = new Deck<>(SHORT_FAULTS);
  private final Deck<FaultKind> standbyLosses = new Deck<>(STANDBY_LOSSES);
  private final Deck<FaultKind> outages = new Deck<>(OUTAGES);
  private final Deck<FaultKind> partitions = new Deck<>(PARTITIONS);
  private final Deck<List<FaultKind>> cutOffs = new Deck<>(CUT_OFF);

  FaultSchedule(long seed, ReplicationMode mode) {
    this.random = new Random(seed);
    this.mode = mode;
    this.stories = new Deck<>(Scenario.of(mode));
  }

  Round next() {
    Scenario scenario = stories.draw();
    // Either would stop the owner before the limit has passed.
    boolean mayAct = scenario != Scenario.LATE;
    boolean automatic = scenario.isAutomatic() || (mayAct && random.nextInt(3) == 0);
    boolean selfFencing = scenario == Scenario.BACKED || (mayAct && random.nextInt(6) == 0);
    List<FaultKind> outage =
        switch (scenario) {
          case PLANNED, MOVE -> List.of();
          case MANUAL, AUTOMATIC, AUTOMATIC_AFTER_STANDBY, MANUAL_AFTER_STANDBY ->
              List.of(outages.draw());
          case LATE, SWITCHED_ON -> List.of(partitions.draw());
          case ATTESTED -> List.of(DEAD_BMC, DARK_SITE);
          case FALSELY_ATTESTED -> List.of(DEAD_BMC, partitions.draw());
          case BACKED -> cutOffs.draw();
        };
    Duration limit =
        random.nextInt(5) == 0
            ? millis(1000, scenario == Scenario.BACKED ? 18_000 : 6000)
            : LONG_OUTAGE;
    List<ExtraFault> blows =
        Stream.of(
                Trigger.START,
                Trigger.FAILOVER,
                Trigger.FAILOVER,
                Trigger.GRANT,
                Trigger.GRANT,
                Trigger.RETURN_TO_STANDBY,
                Trigger.RETURN_TO_STANDBY,
                Trigger.RETURN_TO_STANDBY)
            .map(this::extraFault)
            .toList();
    boolean relaxes = mode == ReplicationMode.STRICT && random.nextBoolean();
    Optional<StandbyLoss> standbyLoss =
        scenario == Scenario.AUTOMATIC_AFTER_STANDBY || scenario == Scenario.MANUAL_AFTER_STANDBY
            ? Optional.of(new StandbyLoss(standbyLosses.draw(), millis(1000, 8000)))
            : Optional.empty();
    return new Round(scenario, automatic, selfFencing, relaxes, standbyLoss, outage, limit, blows);
  }

  private ExtraFault extraFault(Trigger trigger) {
    FaultKind kind = kinds.draw();
    Role role = Role.values()[random.nextInt(kind.needsSite() ? 2 : 3)];
    // Only a fault that is alone can be shown to do no harm.
    if (kind.isHarmless() && random.nextBoolean()) {
      return new ExtraFault(kind, role, Trigger.HEALTHY, Duration.ZERO, HARMLESS_FAULT);
    }
    int latest =
        switch (trigger) {
          case FAILOVER, GRANT -> 600;
          case HEALTHY, START -> 2000;
          case RETURN_TO_STANDBY -> 6000;
        };
    return new ExtraFault(kind, role, trigger, millis(0, latest), millis(300, 5000));
  }

  private Duration millis(int least, int most) {
    return Duration.ofMillis(random.nextInt(least, most));
  }

  /** Deals every card once before any comes again, so that a short run has variety too. */
  private final class Deck<T> {
    private final List<T> cards;
    private final Deque<T> left = new ArrayDeque<>();

    Deck(List<T> cards) {
      this.cards = new ArrayList<>(cards);
    }

    T draw() {
      if (left.isEmpty()) {
        Collections.shuffle(cards, random);
        left.addAll(cards);
      }
      return left.pop();
    }
  }
}
