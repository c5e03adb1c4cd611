package io.fenceline.cli.command;

import io.fenceline.cli.view.Exit;
import io.fenceline.model.plan.Plan;
import io.fenceline.plans.PlanDirectory;
import io.fenceline.plans.ReadResult;
import io.fenceline.plans.document.PlanRenderer;
import io.fenceline.plans.yaml.SourceProblem;
import io.fenceline.support.UserException;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.TreeMap;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.JsonNodeFactory;
import tools.jackson.databind.node.ObjectNode;

/**
 * {@code fenceline validate} and {@code fenceline render}, which read plan files and ask no node.
 */
final class PlanFileCommands {
  private PlanFileCommands() {}

  abstract static class OnPlanFiles extends Subcommand {
    @Parameters(
        arity = "0..1",
        paramLabel = "DIR|FILE",
        description =
            "The directory that holds plans/, or one file. Default: the current directory.")
    private Path path = Path.of(".");

    @Option(
        names = {"-o", "--output"},
        paramLabel = "FORMAT",
        description = "text (the default) or json.")
    private String output = "text";

    @Mixin private PluginFlag plugins = new PluginFlag();

    abstract void printValid(ReadResult read, boolean json);

    @Override
    final Exit run() {
      if (!Set.of("text", "yaml", "json").contains(output)) {
        throw usageError("--output must be text or json");
      }
      ReadResult read;
      try {
        read = PlanDirectory.read(path, plugins.drivers(environment()));
      } catch (IOException e) {
        throw new UserException(String.valueOf(e.getMessage()));
      }
      boolean json = output.equals("json");
      if (read.isValid()) {
        printValid(read, json);
        return Exit.DONE;
      } else if (json) {
        out().println(report(read).toPrettyString());
      } else {
        read.errors().forEach(err()::println);
      }
      return Exit.NO;
    }
  }

  @Command(
      name = "validate",
      description = "Check the plan files. Exits 0 if valid, 1 if invalid, 2 if it could not run.")
  static final class Validate extends OnPlanFiles {
    @Override
    void printValid(ReadResult read, boolean json) {
      String summary =
          switch (read.plans().size()) {
            case 0 -> "valid, but there are no plans";
            case 1 -> "1 plan is valid";
            default -> read.plans().size() + " plans are valid";
          };
      out().println(json ? report(read).toPrettyString() : summary);
    }
  }

  @Command(
      name = "render",
      description =
          "Print the effective plans, with templates and policies resolved and defaults filled in.")
  static final class Render extends OnPlanFiles {
    @Override
    void printValid(ReadResult read, boolean json) {
      out().print(text(read, json));
    }

    private static String text(ReadResult read, boolean asJson) {
      List<Plan> plans = read.plans();
      if (!asJson) {
        return PlanRenderer.yaml(plans, read.templates());
      }
      ObjectNode json = JsonNodeFactory.instance.objectNode();
      json.putArray("plans").addAll(plans.stream().map(PlanRenderer::document).toList());
      json.putArray("devices").addAll(PlanRenderer.devices(plans));
      ObjectNode templates = json.putObject("extends");
      new TreeMap<>(read.templates())
          .forEach((plan, source) -> templates.put(plan.value(), source.template()));
      return json.toPrettyString() + "\n";
    }
  }

  private static ObjectNode report(ReadResult result) {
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
