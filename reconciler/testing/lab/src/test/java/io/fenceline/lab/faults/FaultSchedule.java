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
    BACKED("failover backed by self-fencing");

    final String title;

    Scenario(String title) {
      this.title = title;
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
    START,
    FAILOVER,
    GRANT,
    RETURN_TO_STANDBY
  }

  /** A short fault on top of the story. */
  record ExtraFault(FaultKind kind, Role role, Trigger cue, Duration delay, Duration length) {}

  /**
   * One round.
   *
   * @param outage what befalls the owner first
   * @param outageLimit when that ends, if the failover has not ended before
   */
  record Round(
      Scenario story,
      boolean automatic,
      boolean selfFencing,
      List<FaultKind> outage,
      Duration outageLimit,
      List<ExtraFault> blows) {
    String title() {
      return story.title
          + (automatic && story != Scenario.AUTOMATIC ? ", automatic on" : "")
          + (selfFencing && story != Scenario.BACKED ? ", self-fencing on" : "");
    }
  }

  static final Duration LONG_OUTAGE = Duration.ofSeconds(45);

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

  private final Random random;
  private final Deck<Scenario> stories = new Deck<>(List.of(Scenario.values()));
  private final Deck<FaultKind> kinds = new Deck<>(List.of(FaultKind.values()));
  private final Deck<FaultKind> outages = new Deck<>(OUTAGES);
  private final Deck<FaultKind> partitions = new Deck<>(PARTITIONS);
  private final Deck<List<FaultKind>> cutOffs = new Deck<>(CUT_OFF);

  FaultSchedule(long seed) {
    random = new Random(seed);
  }

  Round next() {
    Scenario scenario = stories.draw();
    // Either would stop the owner before the limit has passed.
    boolean mayAct = scenario != Scenario.LATE;
    boolean automatic = scenario == Scenario.AUTOMATIC || (mayAct && random.nextInt(3) == 0);
    boolean selfFencing = scenario == Scenario.BACKED || (mayAct && random.nextInt(6) == 0);
    List<FaultKind> outage =
        switch (scenario) {
          case PLANNED, MOVE -> List.of();
          case MANUAL, AUTOMATIC -> List.of(outages.draw());
          case LATE, SWITCHED_ON -> List.of(partitions.draw());
          case ATTESTED -> List.of(DEAD_BMC, DARK_SITE);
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
    return new Round(scenario, automatic, selfFencing, outage, limit, blows);
  }

  private ExtraFault extraFault(Trigger trigger) {
    FaultKind kind = kinds.draw();
    Role role = Role.values()[random.nextInt(kind.needsSite() ? 2 : 3)];
    int latest =
        switch (trigger) {
          case FAILOVER, GRANT -> 600;
          case START -> 2000;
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
