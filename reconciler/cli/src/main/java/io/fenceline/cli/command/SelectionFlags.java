package io.fenceline.cli.command;

import io.fenceline.model.plan.Selector;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.Option;
import picocli.CommandLine.TypeConversionException;

/** The flags that pick several plans. */
final class SelectionFlags {
  @Option(names = "--all", order = 80, description = "Every plan.")
  private boolean all;

  @Option(
      names = {"-l", "--selector"},
      paramLabel = "LABELS",
      order = 81,
      converter = SelectorConverter.class,
      description = "The plans whose labels match, as in tier=gold,team!=web,backup,!test.")
  private @Nullable Selector selector;

  /** Empty when neither flag was given. */
  Optional<Selector> selector(Subcommand command) {
    if (all && selector != null) {
      throw command.usageError("--all and --selector exclude each other");
    }
    return all ? Optional.of(Selector.ALL) : Optional.ofNullable(selector);
  }

  /** As {@link #selector}, for a command that can name one plan instead. */
  Optional<Selector> selectorUnlessPlan(@Nullable String plan, Subcommand command) {
    Optional<Selector> chosen = selector(command);
    if (plan != null && chosen.isPresent()) {
      throw command.usageError("name one plan, or give --all or --selector, but not both");
    }
    return chosen;
  }

  /** Reads a selector. An unset shell variable must not select every plan. */
  static final class SelectorConverter implements ITypeConverter<Selector> {
    @Override
    public Selector convert(String text) {
      if (text.isBlank()) {
        throw new TypeConversionException("it is empty; to select every plan, give --all");
      }
      try {
        return Selector.parse(text);
      } catch (IllegalArgumentException e) {
        throw new TypeConversionException(String.valueOf(e.getMessage()));
      }
    }
  }
}
