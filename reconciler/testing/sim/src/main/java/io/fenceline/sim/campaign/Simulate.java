package io.fenceline.sim.campaign;

import io.fenceline.sim.promises.BrokenPromiseException;
import java.io.PrintStream;
import java.time.Duration;
import java.util.List;

/** The program behind {@code bin/simulate}. */
public final class Simulate {
  private static final String USAGE =
      "Usage: bin/simulate COUNT [FIRST_SEED] | --explain SEED | --trace SEED";

  private Simulate() {}

  public static void main(String[] args) {
    System.exit(run(List.of(args), System.out));
  }

  /** Returns 0 if every promise held, 1 if not, and 2 for bad usage. */
  static int run(List<String> args, PrintStream out) {
    if (!String.join(" ", args).matches("(--explain|--trace|[0-9]{1,9}) [0-9]{1,15}|[0-9]{1,9}")) {
      out.println(USAGE);
      return 2;
    }
    long seed = args.size() == 1 ? 1 : Long.parseLong(args.get(1));
    if (args.get(0).equals("--explain")) {
      out.println(SeedExplainer.explain(seed));
      return Campaign.run(seed, 1).failures().size();
    }
    if (args.get(0).equals("--trace")) {
      try {
        new SeedRun(seed).tracingTo(out::println).run();
        return 0;
      } catch (BrokenPromiseException e) {
        out.println(e.getMessage());
        return 1;
      }
    }
    long began = System.nanoTime();
    Campaign campaign = Campaign.run(seed, Long.parseLong(args.get(0)), out::println);
    out.println(
        campaign.report()
            + ", in "
            + Duration.ofNanos(System.nanoTime() - began).toSeconds()
            + " s");
    if (!campaign.failures().isEmpty()) {
      out.println(SeedExplainer.explain(campaign.failures().firstKey()));
    }
    return campaign.failures().isEmpty() ? 0 : 1;
  }
}
