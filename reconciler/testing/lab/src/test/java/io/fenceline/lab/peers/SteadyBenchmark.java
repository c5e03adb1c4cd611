package io.fenceline.lab.peers;

import io.fenceline.lab.sites.Lab;
import io.fenceline.testkit.postgres.WritingClient;
import java.time.Duration;
import java.util.Map;

/** Fails if the tuned settings give up a primary that is only busy, or miss its crash after. */
public final class SteadyBenchmark {
  private static final int WRITES_A_SECOND = 2000;

  /** The clients stop at a million writes. */
  private static final int MOST_MINUTES = 60;

  private SteadyBenchmark() {}

  /** Takes a directory, and optionally the number of minutes. */
  public static void main(String[] arguments) {
    int minutes = arguments.length > 1 ? MachineConditions.count("MINUTES", arguments[1]) : 10;
    if (minutes > MOST_MINUTES) {
      MachineConditions.refuse("MINUTES must be at most " + MOST_MINUTES);
    }
    MachineConditions.requireLab(Map.of("pgbench", "postgresql"));
    MachineConditions.print();
    Fenceline product = Fenceline.TUNED;
    try (Lab lab = product.newLab()) {
      lab.build(2);
      product.start(lab, lab.witness());
      InsertLoad load = new InsertLoad(lab.site(1).db());
      for (int minute = 1; minute <= minutes; minute++) {
        try (WritingClient clients = lab.writeLocally()) {
          double rate = load.run(Duration.ofMinutes(1), "--rate=" + WRITES_A_SECOND);
          Outage.requireUnmoved(product, lab, clients);
          System.out.printf("minute %d: no failover; %.0f writes a second%n", minute, rate);
        }
      }
      System.out.println("leader: " + lab.nodes.awaitLeader().name() + ", at first witness");
      // Staying put proves nothing unless it could have moved.
      Outage outage = Outage.ofCrash(product, lab, Outage.settledClients(lab));
      System.out.printf("then a real crash: writes again after %.2f s%n", outage.seconds());
    }
    MachineConditions.print();
  }
}
