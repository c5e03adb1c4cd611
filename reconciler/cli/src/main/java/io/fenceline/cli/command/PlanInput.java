package io.fenceline.cli.command;

import io.fenceline.plans.PlanDirectory;
import io.fenceline.plans.ReadResult;
import io.fenceline.plans.yaml.SourceProblem;
import java.io.IOException;
import java.io.PrintWriter;
import java.nio.file.Path;
import java.util.Set;
import java.util.function.Consumer;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Parameters;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.JsonNodeFactory;
import tools.jackson.databind.node.ObjectNode;

/** What {@code validate} and {@code render} share: their arguments, errors and exit codes. */
final class PlanInput {
  private static final int INVALID = 1;
  private static final int COULD_NOT_RUN = 2;

  @Parameters(
      arity = "0..1",
      paramLabel = "DIR|FILE",
      description = "The directory that holds plans/, or one file. Default: the current directory.")
  private Path path = Path.of(".");

  @Option(
      names = {"-o", "--output"},
      paramLabel = "FORMAT",
      description = "text (the default) or json.")
  private String output = "text";

  @Mixin private PluginFlag plugins = new PluginFlag();

  boolean wantsJson() {
    return output.equals("json");
  }

  /** Reads the plans and hands them on if all are valid; otherwise says why not. */
  int run(CommandSpec spec, Consumer<ReadResult> whenValid) {
    if (!Set.of("text", "yaml", "json").contains(output)) {
      throw new ParameterException(spec.commandLine(), "--output must be text or json");
    }
    PrintWriter out = spec.commandLine().getOut();
    PrintWriter err = spec.commandLine().getErr();
    try {
      ReadResult result = PlanDirectory.read(path, plugins.drivers(Main.environment(spec)));
      if (result.isValid()) {
        whenValid.accept(result);
        return 0;
      }
      if (wantsJson()) {
        out.println(report(result).toPrettyString());
      } else {
        result.errors().forEach(err::println);
      }
      return INVALID;
    } catch (IOException e) {
      err.println("fenceline " + spec.name() + ": " + e.getMessage());
      return COULD_NOT_RUN;
    } finally {
      out.flush();
      err.flush();
    }
  }

  static ObjectNode report(ReadResult result) {
    ObjectNode report = JsonNodeFactory.instance.objectNode().put("valid", result.isValid());
    ArrayNode plans = report.putArray("plans");
    result.plans().forEach(plan -> plans.add(plan.name().value()));
    ArrayNode errors = report.putArray("errors");
    for (SourceProblem problem : result.problems()) {
      errors
          .addObject()
          .put("file", problem.at().file())
          .put("line", problem.at().line())
          .put("column", problem.at().column())
          .put("message", problem.message());
    }
    return report;
  }
}
