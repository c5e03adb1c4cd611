package io.fenceline.cli.command;

import io.fenceline.cli.action.Batch;
import io.fenceline.cli.view.Exit;
import io.fenceline.core.status.PlanStatus;
import io.fenceline.model.plan.Selector;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** A change that can be asked of one plan, or of each plan of a selection. */
abstract class SelectingCommand extends ChangeCommand implements Batch.PlanAction {
  private static final int DEFAULT_PARALLEL = 16;
  private static final int MAX_PARALLEL = 128;

  @Parameters(
      arity = "0..1",
      paramLabel = "PLAN",
      converter = Converters.Name.class,
      description = "The plan's name.")
  private @Nullable String plan;

  @Mixin private SelectionFlags selection = new SelectionFlags();

  @Option(
      names = "--parallel",
      paramLabel = "N",
      order = 82,
      description =
          "How many selected plans to work on at a time. Default: " + DEFAULT_PARALLEL + ".")
  private @Nullable Integer parallel;

  @Override
  public abstract String route();

  @Override
  public Map<String, ?> bodyFor(PlanStatus selected) {
    return body();
  }

  @Override
  final Exit run() {
    Optional<Selector> selector = selection.selectorUnlessPlan(plan, this);
    int atOnce = Objects.requireNonNullElse(parallel, DEFAULT_PARALLEL);
    if (atOnce < 1 || atOnce > MAX_PARALLEL) {
      throw usageError("--parallel must be from 1 to " + MAX_PARALLEL);
    }
    if (plan != null) {
      return submit(plan);
    }
    Selector plans =
        selector.orElseThrow(() -> usageError("name a plan, or give --all or --selector"));
    return new Batch(api(), screen(), this, waitMode()).run(plans, atOnce);
  }
}
