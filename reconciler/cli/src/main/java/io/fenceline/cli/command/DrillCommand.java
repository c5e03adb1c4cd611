package io.fenceline.cli.command;

import io.fenceline.api.ApiRequest;
import io.fenceline.core.status.PlanStatus;
import io.fenceline.model.plan.SiteName;
import io.fenceline.support.UserException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** {@code fenceline drill}. */
@Command(
    name = "drill",
    description =
        "Promote an isolated copy of a standby, check it and remove it. Production is not changed.")
final class DrillCommand extends ChangeCommand.ManyPlans {
  @Option(
      names = "--site",
      paramLabel = "SITE",
      description = "The standby to copy. Default: the standbys take turns.")
  private @Nullable SiteName site;

  @Option(
      names = "--keep",
      paramLabel = "SECONDS",
      description = "Leave the copy up for this long after its checks, so that you can try it.")
  private @Nullable Duration keep;

  @Option(
      names = "--cancel",
      description = "End the drill that is under way, or remove its kept copy now.")
  private boolean cancel;

  @Override
  public String route() {
    return cancel ? "drill/cancel" : "drill";
  }

  @Override
  ApiRequest request() {
    if (cancel && (site != null || keep != null)) {
      throw usageError("--cancel cannot be used with --site or --keep");
    }
    return cancel
        ? new ApiRequest.CancelDrill(reason(), tag())
        : new ApiRequest.Drill(site, keep, reason(), tag());
  }

  /** If every plan were skipped, the command would exit 0 without having proved anything. */
  @Override
  public void checkSelection(List<PlanStatus> plans) {
    if (!cancel && plans.stream().allMatch(plan -> reasonToSkip(plan).isPresent())) {
      throw new UserException(
          "no selected plan has a standby"
              + (site == null ? "" : " at " + site)
              + " that can be drilled");
    }
  }

  @Override
  public Optional<String> reasonToSkip(PlanStatus plan) {
    if (cancel) {
      return plan.drill().running() == null ? Optional.of("it has no drill") : Optional.empty();
    } else if (site != null && !plan.sites().containsKey(site)) {
      return Optional.of("it has no site " + site);
    } else if (site != null && site.equals(plan.owner())) {
      return Optional.of(site + " owns it");
    }
    List<SiteName> drillable = plan.drill().sites();
    return (site == null ? drillable.isEmpty() : !drillable.contains(site))
        ? Optional.of("its driver does not support drills")
        : Optional.empty();
  }
}
