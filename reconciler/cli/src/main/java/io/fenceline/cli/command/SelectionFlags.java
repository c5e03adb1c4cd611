package io.fenceline.cli.command;

import io.fenceline.model.plan.PlanName;
import io.fenceline.model.plan.Selector;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The flags that pick several plans. */
final class SelectionFlags {
  @Option(names = "--all", order = 80, description = "Every plan.")
  private boolean all;

  @Option(
      names = {"-l", "--selector"},
      paramLabel = "LABELS",
      order = 81,
      description = "The plans whose labels match, as in tier=gold,team!=web,backup,!test.")
  private @Nullable Selector selector;

  /** Empty when neither flag was given. */
  Optional<Selector> selector(Subcommand command) {
    if (all && selector != null) {
      throw command.usageError("--all and --selector cannot be used together");
    }
    return all ? Optional.of(Selector.ALL) : Optional.ofNullable(selector);
  }

  /** As {@link #selector}, for a command that can name one plan instead. */
  Optional<Selector> selectorUnlessPlan(@Nullable PlanName plan, Subcommand command) {
    Optional<Selector> chosen = selector(command);
    if (plan != null && chosen.isPresent()) {
      throw command.usageError("name one plan, or give --all or --selector, but not both");
    }
    return chosen;
  }
}
