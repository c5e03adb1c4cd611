package io.fenceline.cli.command;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import io.fenceline.plans.schema.Spelling;
import io.fenceline.plans.yaml.SourcePosition;
import io.fenceline.plans.yaml.SourceProblem;
import io.fenceline.plans.yaml.Yaml;
import io.fenceline.plans.yaml.YamlParser;
import io.fenceline.support.TextFile;
import io.fenceline.support.UserException;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import picocli.CommandLine;
import picocli.CommandLine.Model.OptionSpec;
import picocli.CommandLine.ParameterException;

/**
 * The file of {@code serve --config}: a YAML map from flags' names to values. Each entry is passed
 * to the flags' own parser, so that a setting is checked the same way in both places.
 */
final class ConfigFile {
  private static final int MAX_BYTES = 64 * 1024;

  private final Path file;
  private final ServeFlags options;

  ConfigFile(Path file, ServeFlags options) {
    this.file = file;
    this.options = options;
  }

  /** Sets every option in the file, except those that were given as flags. */
  void applyExcept(Predicate<String> givenAsFlag) {
    Set<String> seen = new HashSet<>();
    for (Yaml document : documents()) {
      if (!(document instanceof Yaml.Mapping settings)) {
        throw error(document.at(), "expected settings, one a line, as in \"node: dc1\"");
      }
      settings
          .entries()
          .forEach(
              (key, entry) -> {
                String flag = "--" + key.replace('_', '-');
                if (!seen.add(flag)) {
                  throw error(entry.keyAt(), SourceProblem.quote(key) + " is set twice; keep one");
                }
                if (!givenAsFlag.test(flag)) {
                  apply(flag, key, entry);
                }
              });
    }
  }

  private void apply(String flag, String key, Yaml.Entry entry) {
    // Each setting gets a new parser. Picocli resets every option to the value that it had when the
    // parser was made, so reusing one would undo the earlier settings.
    CommandLine parser = Converters.register(new CommandLine(options));
    OptionSpec option = parser.getCommandSpec().optionsMap().get(flag);
    if (option == null) {
      throw error(
          entry.keyAt(),
          SourceProblem.quote(key) + " is not a setting; " + suggestion(key, parser));
    }
    try {
      parser.parseArgs(flag + "=" + text(option, entry.value()));
    } catch (ParameterException | InvalidPathException e) {
      throw error(entry.value().at(), String.valueOf(e.getMessage()));
    }
  }

  private static String suggestion(String key, CommandLine parser) {
    List<String> settings =
        parser.getCommandSpec().options().stream()
            .map(option -> option.longestName().substring("--".length()).replace('-', '_'))
            .toList();
    return Spelling.nearest(key, settings)
        .map(setting -> "did you mean \"" + setting + "\"?")
        .orElse("fenceline serve --help lists the settings");
  }

  private String text(OptionSpec option, Yaml value) {
    if (value instanceof Yaml.Sequence list && option.isMultiValue()) {
      return list.items().stream().map(item -> text(option, item)).collect(joining(","));
    }
    Object plain = value.plain();
    if (!(value instanceof Yaml.Scalar) || plain == null) {
      throw error(value.at(), "expected one value");
    }
    boolean isPath = option.type() == Path.class;
    if ((isPath || option.type() == String.class) && !(plain instanceof String)) {
      throw error(value.at(), "expected text; put it in quotes");
    }
    String text = plain.toString();
    boolean isLocalRepo = option.longestName().equals("--repo") && !text.contains(":");
    return isPath || isLocalRepo ? path(text, value.at()) : text;
  }

  private String path(String text, SourcePosition at) {
    // Nothing expands ~ here. A data_dir of ~/x would become a new folder named ~, and the node
    // would
    // start with an empty journal.
    if (text.startsWith("~")) {
      throw error(at, "only a shell expands ~; write the whole path");
    }
    return file.toAbsolutePath().resolveSibling(text).toString();
  }

  private List<Yaml> documents() {
    List<Yaml> documents = new ArrayList<>();
    YamlParser.parse(
        file.toString(),
        TextFile.read(file, MAX_BYTES).getBytes(UTF_8),
        documents::add,
        problem -> {
          throw new UserException(problem.toString());
        });
    return documents;
  }

  private static UserException error(SourcePosition at, String message) {
    return new UserException(new SourceProblem(at, message).toString());
  }
}
