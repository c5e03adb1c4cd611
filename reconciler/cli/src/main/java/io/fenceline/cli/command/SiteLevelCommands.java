package io.fenceline.cli.command;

import io.fenceline.cli.action.OperationFollower;
import io.fenceline.cli.action.ReadingsAction;
import io.fenceline.core.status.PlanStatus;
import io.fenceline.model.plan.SiteName;
import io.fenceline.model.state.Phase;
import io.fenceline.support.UserException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** The commands about one site of a plan. Each one's route ends in its name. */
final class SiteLevelCommands {
  private static final int MAX_SITES_SHOWN = 20;

  private SiteLevelCommands() {}

  static final class SiteFlag {
    @Option(
        names = "--site",
        required = true,
        paramLabel = "SITE",
        converter = Converters.Name.class,
        description = "One of the plan's sites.")
    private String site = "";

    String route(String command) {
      return "/sites/" + site + "/" + command;
    }
  }

  abstract static class OnSite extends OnePlanCommand {
    @Mixin private SiteFlag flag = new SiteFlag();

    final String site() {
      return flag.site;
    }

    @Override
    final String route() {
      return flag.route(spec().name());
    }
  }

  /** A command about one site, of one plan or of each selected plan that has it. */
  abstract static class OnSiteOfSelection extends SelectingCommand {
    @Mixin private SiteFlag flag = new SiteFlag();

    final String site() {
      return flag.site;
    }

    @Override
    public final String route() {
      return flag.route(spec().name());
    }

    /** A mistyped site would otherwise skip every plan, and pass for success. */
    @Override
    public final void checkSelection(List<PlanStatus> plans) {
      Set<String> sites = new TreeSet<>();
      plans.forEach(plan -> plan.sites().keySet().forEach(name -> sites.add(name.value())));
      if (!sites.contains(site())) {
        throw new UserException(
            "no selected plan has a site "
                + site()
                + "; they have "
                + sites.stream()
                    .limit(MAX_SITES_SHOWN)
                    .collect(
                        Collectors.joining(
                            ", ", "", sites.size() > MAX_SITES_SHOWN ? " and more" : "")));
      }
    }

    @Override
    public final Optional<String> reasonToSkip(PlanStatus plan) {
      PlanStatus.SiteStatus there = plan.sites().get(new SiteName(site()));
      return there == null ? Optional.of("it has no site " + site()) : reasonToSkip(plan, there);
    }

    /** Why a selected plan that has the site is left alone, if it is. */
    abstract Optional<String> reasonToSkip(PlanStatus plan, PlanStatus.SiteStatus there);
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
    OperationFollower.Epilogue epilogue(String plan) {
      Map<String, @Nullable Object> body = body();
      body.remove("reason");
      return new ReadingsAction(plan, site(), body);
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
  static final class Standby extends OnSiteOfSelection {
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

    @Override
    Optional<String> reasonToSkip(PlanStatus plan, PlanStatus.SiteStatus there) {
      if (new SiteName(site()).equals(plan.owner())) {
        return Optional.of(site() + " owns it");
      }
      return there.standbyReady() && plan.state() == Phase.ACTIVE && plan.operation() == null
          ? Optional.of(site() + " is already a ready standby")
          : Optional.empty();
    }
  }

  @Command(name = "decommission", description = "Declare that a site will never return.")
  static final class Decommission extends OnSiteOfSelection {
    @Option(
        names = "--release-network",
        paramLabel = "CIDR",
        description = "One of its networks that has been reused, which shields must let through.")
    private List<String> released = new ArrayList<>();

    @Override
    void describe(Map<String, @Nullable Object> body) {
      requiredReason("how you know that the site will never return");
      body.put("release_networks", released);
    }

    @Override
    Optional<String> reasonToSkip(PlanStatus plan, PlanStatus.SiteStatus there) {
      return there.decommissioned() && released.isEmpty()
          ? Optional.of(site() + " is already decommissioned")
          : Optional.empty();
    }
  }
}
