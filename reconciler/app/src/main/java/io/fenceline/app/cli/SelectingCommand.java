package io.fenceline.app.cli;

import io.fenceline.app.client.Batch;
import io.fenceline.app.client.Exit;
import io.fenceline.core.plan.Selector;
import io.fenceline.core.view.PlanStatus;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** A change that can be asked of one plan, or of each plan of a selection. */
abstract class SelectingCommand extends ChangeCommand implements Batch.Order {
  private static final int AT_ONCE = 16;
  private static final int MOST_AT_ONCE = 128;

  @Parameters(
      arity = "0..1",
      paramLabel = "PLAN",
      converter = Converters.Name.class,
      description = "The plan's name.")
  private @Nullable String plan;

  @Mixin private Selection selection = new Selection();

  @Option(
      names = "--parallel",
      paramLabel = "N",
      order = 82,
      description = "How many selected plans to work on at a time. Default: " + AT_ONCE + ".")
  private @Nullable Integer parallel;

  @Override
  public abstract String route();

  @Override
  public Map<String, ?> bodyFor(PlanStatus selected) {
    return body();
  }

  @Override
  final Exit run() {
    Optional<Selector> selector = selection.insteadOf(plan, this);
    int atOnce = Objects.requireNonNullElse(parallel, AT_ONCE);
    if (atOnce < 1 || atOnce > MOST_AT_ONCE) {
      throw misuse("--parallel must be from 1 to " + MOST_AT_ONCE);
    }
    if (plan != null) {
      return submit(plan);
    }
    Selector plans = selector.orElseThrow(() -> misuse("name a plan, or give --all or --selector"));
    return new Batch(api(), screen(), this, patience()).run(plans, atOnce);
  }
}
