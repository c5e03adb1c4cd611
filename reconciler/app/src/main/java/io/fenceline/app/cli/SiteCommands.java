package io.fenceline.app.cli;

import io.fenceline.app.client.Follower;
import io.fenceline.app.client.Readings;
import java.time.Duration;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** The commands about one site of a plan. Each one's route ends in its name. */
final class SiteCommands {
  private SiteCommands() {}

  abstract static class OnSite extends ChangeCommand {
    @Option(
        names = "--site",
        required = true,
        paramLabel = "SITE",
        converter = Converters.Name.class,
        description = "One of the plan's sites.")
    private String site = "";

    final String site() {
      return site;
    }

    @Override
    final String route() {
      return "/sites/" + site + "/" + spec().name();
    }
  }

  abstract static class OnLevels extends OnSite {
    @Option(names = "--level", paramLabel = "N", description = "Only this level's targets.")
    private @Nullable Integer level;

    @Override
    final void describe(Map<String, @Nullable Object> body) {
      body.put("level", level);
    }
  }

  @Command(name = "attest", description = "Declare a site down, for the failover that waits on it.")
  static final class Attest extends OnSite {
    @Override
    void describe(Map<String, @Nullable Object> body) {
      requiredReason("how you know that the site is down");
    }
  }

  @Command(name = "fence", description = "Fence a site that does not own the plan.")
  static final class Fence extends OnLevels {}

  @Command(
      name = "check",
      description = "Read a site's targets now, from every node that may lead.")
  static final class Check extends OnLevels {
    @Override
    Follower.Epilogue epilogue(String plan) {
      Map<String, @Nullable Object> body = body();
      body.remove("reason");
      return new Readings(plan, site(), body);
    }
  }

  @Command(name = "prepare", description = "Work on a site without drift alerts or re-fencing.")
  static final class Prepare extends OnSite {
    @Option(
        names = "--seconds",
        required = true,
        paramLabel = "N",
        converter = Converters.Seconds.class,
        description = "For how long; 0 ends the mark.")
    private Duration length = Duration.ZERO;

    @Override
    void describe(Map<String, @Nullable Object> body) {
      if (!length.isZero()) {
        requiredReason("what is being done there");
      }
      body.put("seconds", length);
    }
  }

  @Command(name = "standby", description = "Bring a fenced site back as a standby.")
  static final class Standby extends OnSite {
    @Option(names = "--dry-run", description = "Say whether it would rejoin, rewind or rebuild.")
    private boolean dryRun;

    @Option(
        names = "--discard-diverged",
        description = "Discard writes that the owner lacks. A copy is kept.")
    private boolean discardDiverged;

    @Option(
        names = "--timeout-seconds",
        paramLabel = "N",
        converter = Converters.Seconds.class,
        description = "When to give up. Default: 600.")
    private @Nullable Duration timeout;

    @Override
    void describe(Map<String, @Nullable Object> body) {
      body.put("dry_run", dryRun);
      body.put("discard_diverged", discardDiverged);
      body.put("timeout_seconds", timeout);
    }
  }
}
