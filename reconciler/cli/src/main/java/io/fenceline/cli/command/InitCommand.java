package io.fenceline.cli.command;

import static java.util.stream.Collectors.joining;

import io.fenceline.cli.init.ForgeWorkflow;
import io.fenceline.cli.init.NewFiles;
import io.fenceline.cli.init.StarterRepository;
import io.fenceline.cli.view.Exit;
import io.fenceline.model.plan.PlanName;
import io.fenceline.support.Printable;
import java.nio.file.Path;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** {@code fenceline init}. */
@Command(
    name = "init",
    description = "Create a starter repository of plans. No existing file is overwritten.")
final class InitCommand extends Subcommand {
  @Parameters(arity = "0..1", paramLabel = "DIR", description = "Default: the current directory.")
  private Path directory = Path.of(".");

  @Option(
      names = "--forge",
      paramLabel = "FORGE",
      description =
          "The forge to write a CI workflow for: github (the default), gitlab, gitea or forgejo.")
  private ForgeWorkflow workflow = ForgeWorkflow.GITHUB;

  @Option(
      names = "--name",
      paramLabel = "PLAN",
      description = "The first plan's name. Default: my-db.")
  private PlanName plan = new PlanName("my-db");

  @Mixin private PluginFlag plugins = new PluginFlag();

  @Override
  Exit run() {

    NewFiles repository =
        new NewFiles(
            directory, StarterRepository.files(plan, workflow, plugins.drivers(environment())));
    List<Path> inTheWay = repository.conflicts();
    if (!inTheWay.isEmpty()) {
      err().println(Printable.line(refusal(inTheWay)));
      return Exit.NO;
    }
    repository.write();
    for (String path : repository.files().keySet()) {
      out().println(Printable.line("wrote " + directory.resolve(path)));
    }
    nextSteps().lines().map(Printable::line).forEach(out()::println);
    return Exit.DONE;
  }

  private static String refusal(List<Path> inTheWay) {
    return "fenceline init: nothing was written, because of what is in the way: %s; move that, or name another directory"
        .formatted(inTheWay.stream().map(Path::toString).collect(joining(", ")));
  }

  private String nextSteps() {
    return """

        Next, in %s:
          1. Put your own sites and devices in %s.
          2. fenceline validate
          3. git init -b main && git add . && git commit -m "Add a plan"
          4. fenceline serve --repo . --node dc1
          5. For comments on pull requests, set the variables named in %s.
        The plan only observes, and changes no device. README.md says how to go on.
        """
        .formatted(
            directory.toAbsolutePath().normalize(),
            StarterRepository.planPath(plan),
            workflow.path());
  }
}
