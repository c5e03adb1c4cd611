package io.fenceline.cli.command;

import io.fenceline.model.plan.Plan;
import io.fenceline.plans.ReadResult;
import io.fenceline.plans.document.PlanRenderer;
import java.util.List;
import java.util.Objects;
import java.util.TreeMap;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Spec;
import tools.jackson.databind.node.JsonNodeFactory;
import tools.jackson.databind.node.ObjectNode;

/** {@code fenceline render}. */
@Command(
    name = "render",
    exitCodeOnExecutionException = 2,
    description =
        "Print the effective plans, with templates and policies resolved and defaults filled in.")
public final class RenderCommand implements Callable<Integer> {
  @Spec private @Nullable CommandSpec spec;
  @Mixin private PlanInput input = new PlanInput();

  @Override
  public Integer call() {
    CommandSpec command = Objects.requireNonNull(spec);
    return input.run(command, read -> command.commandLine().getOut().print(text(read)));
  }

  private String text(ReadResult read) {
    List<Plan> plans = read.plans();
    if (!input.wantsJson()) {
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
