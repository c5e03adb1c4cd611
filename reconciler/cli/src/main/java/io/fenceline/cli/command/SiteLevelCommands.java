package io.fenceline.cli.command;

import io.fenceline.api.ApiRequest;
import io.fenceline.cli.action.OperationFollower;
import io.fenceline.cli.action.ReadingsAction;
import io.fenceline.core.status.PlanStatus;
import io.fenceline.model.plan.PlanName;
import io.fenceline.model.plan.SiteName;
import io.fenceline.model.state.Phase;
import io.fenceline.support.UserException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** The commands about one site of a plan. */
final class SiteLevelCommands {
  private SiteLevelCommands() {}

  static final class SiteFlag {
    @Option(
        names = "--site",
        required = true,
        paramLabel = "SITE",
        description = "One of the plan's sites.")
    SiteName name = new SiteName("");

    String route(String command) {
      return "sites/" + name + "/" + command;
    }
  }

  abstract static class OnSite extends ChangeCommand.OnePlan {
    @Mixin SiteFlag site = new SiteFlag();

    @Override
    public final String route() {
      return site.route(spec().name());
    }
  }

  /** A command about one site, of one plan or of each selected plan that has it. */
  abstract static class OnSiteOfManyPlans extends ChangeCommand.ManyPlans {
    private static final int MAX_SITES_SHOWN = 20;

    @Mixin SiteFlag site = new SiteFlag();

    @Override
    public final String route() {
      return site.route(spec().name());
    }

    /** With a mistyped site every plan would be skipped, and the command would exit 0. */
    @Override
    public final void checkSelection(List<PlanStatus> plans) {
      Set<SiteName> sites = new TreeSet<>();
      plans.forEach(plan -> sites.addAll(plan.sites().keySet()));
      if (!sites.contains(site.name)) {
        List<String> shown = sites.stream().limit(MAX_SITES_SHOWN).map(SiteName::value).toList();
        throw new UserException(
            "no selected plan has a site %s; they have %s%s"
                .formatted(
                    site.name,
                    String.join(", ", shown),
                    sites.size() > shown.size() ? " and more" : ""));
      }
    }

    @Override
    public final Optional<String> reasonToSkip(PlanStatus plan) {
      PlanStatus.SiteStatus status = plan.sites().get(site.name);
      return status == null
          ? Optional.of("it has no site " + site.name)
          : reasonToSkip(plan, status);
    }

    abstract Optional<String> reasonToSkip(PlanStatus plan, PlanStatus.SiteStatus status);
  }

  abstract static class OnLevels extends OnSite {
    @Option(names = "--level", paramLabel = "N", description = "Only this level's targets.")
    @Nullable Integer level;

    @Override
    final ApiRequest request() {
      return new ApiRequest.FenceOrCheck(level, reason(), tag());
    }
  }

  @Command(
      name = "attest",
      description =
          "State that a site is down, so that a blocked failover continues without proof of fencing.")
  static final class Attest extends OnSite {
    @Override
    ApiRequest request() {
      return new ApiRequest.Attest(
          /* expectedGeneration= */ null,
          requiredReason("how you know that the site is down"),
          tag());
    }
  }

  @Command(
      name = "fence",
      description = "Fence a site that is not the primary. This may power it off.")
  static final class Fence extends OnLevels {}

  @Command(
      name = "check",
      description = "Read a site's fences and shields now, from every node that can be the leader.")
  static final class Check extends OnLevels {
    @Override
    OperationFollower.Epilogue epilogue(PlanName plan) {
      return new ReadingsAction(plan, site.name, new ApiRequest.Readings(level));
    }
  }

  @Command(
      name = "prepare",
      description =
          "Mark a site as under maintenance, so that it raises no drift alert and is not fenced again.")
  static final class Prepare extends OnSite {
    @Option(
        names = "--seconds",
        required = true,
        paramLabel = "N",
        description = "How long the maintenance lasts. 0 ends it.")
    private Duration length = Duration.ZERO;

    @Override
    ApiRequest request() {
      return new ApiRequest.Prepare(
          length, length.isZero() ? reason() : requiredReason("what is being done there"), tag());
    }
  }

  @Command(name = "standby", description = "Make a fenced or empty site a standby.")
  static final class Standby extends OnSiteOfManyPlans {
    @Option(
        names = "--dry-run",
        description =
            "Show whether the site would rejoin, or be rewound, rebuilt or built, and change nothing.")
    private boolean dryRun;

    @Option(
        names = "--discard-diverged",
        description = "Discard this site's writes that the primary does not have. A copy is kept.")
    private boolean discardDiverged;

    @Option(
        names = "--timeout-seconds",
        paramLabel = "N",
        description = "Give up after N seconds without progress. Default: 600.")
    private @Nullable Duration timeout;

    @Override
    ApiRequest request() {
      return new ApiRequest.Standby(
          dryRun, discardDiverged, timeout, /* expectedGeneration= */ null, reason(), tag());
    }

    @Override
    Optional<String> reasonToSkip(PlanStatus plan, PlanStatus.SiteStatus status) {
      if (site.name.equals(plan.owner())) {
        return Optional.of(site.name + " owns it");
      }
      return status.standbyReady() && plan.state() == Phase.ACTIVE && plan.operation() == null
          ? Optional.of(site.name + " is already a ready standby")
          : Optional.empty();
    }
  }

  @Command(name = "decommission", description = "Declare that a site will never return.")
  static final class Decommission extends OnSiteOfManyPlans {
    @Option(
        names = "--release-network",
        paramLabel = "CIDR",
        description =
            "One of the site's networks that has been reused, so that shields must stop blocking it.")
    private List<String> released = new ArrayList<>();

    @Override
    ApiRequest request() {
      return new ApiRequest.Decommission(
          released, requiredReason("how you know that the site will never return"), tag());
    }

    @Override
    Optional<String> reasonToSkip(PlanStatus plan, PlanStatus.SiteStatus status) {
      return status.decommissioned() && released.isEmpty()
          ? Optional.of(site.name + " is already decommissioned")
          : Optional.empty();
    }
  }
}
