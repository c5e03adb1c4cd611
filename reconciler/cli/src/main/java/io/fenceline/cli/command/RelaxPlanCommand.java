package io.fenceline.cli.command;

import io.fenceline.api.ApiRequest;
import io.fenceline.api.InvalidRequestException;
import io.fenceline.api.RequestReader;
import io.fenceline.cli.view.Exit;
import io.fenceline.cli.view.Screen;
import io.fenceline.engine.store.Json;
import io.fenceline.model.plan.PlanName;
import io.fenceline.server.devices.DriverDevices;
import io.fenceline.server.release.LocalRelax;
import java.time.Duration;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** {@code fenceline relax}. */
@Command(
    name = "relax",
    description = "Let the primary commit without its synchronous standbys for a time (admin).")
final class RelaxPlanCommand extends ChangeCommand {
  @Parameters(paramLabel = "PLAN", description = "The plan's name.")
  private PlanName plan = new PlanName("");

  @Option(
      names = "--seconds",
      required = true,
      paramLabel = "N",
      description = "For how long, up to 86400. Needs --reason. 0 ends it.")
  private Duration length = Duration.ZERO;

  @Option(
      names = "--local",
      description =
          "Do it on this host, the primary's, without etcd or a running node. The options below find the node's files.")
  private boolean local;

  @Mixin private NodeDirectoryFlags directories = new NodeDirectoryFlags();

  @Override
  ApiRequest.Relax request() {
    String reason = length.isZero() ? reason() : requiredReason("why writes may be put at risk");
    ApiRequest.Relax request = new ApiRequest.Relax(length, reason, tag());
    try {
      // With --local no node checks the limits.
      return RequestReader.read(Json.MAPPER.writeValueAsBytes(request), ApiRequest.Relax.class);
    } catch (InvalidRequestException e) {
      throw usageError("--" + e.path() + " " + e.getMessage());
    }
  }

  @Override
  Exit run() {
    if (!local) {
      if (directories.anyGiven()) {
        throw usageError("the node's configuration file and directories are only for --local");
      }
      return submit(plan);
    }
    ApiRequest.Relax request = request();
    NodeDirectoryFlags.Directories found = directories.find(this);
    LocalRelax relax = new LocalRelax(found.data(), plan);
    LocalRelax.Result result;
    if (length.isZero()) {
      result = relax.end();
    } else {
      try (DriverDevices devices = found.devices()) {
        result = relax.begin(devices, NodeDirectoryFlags.who(this), request);
      }
    }
    Screen screen = screen();
    screen.document(result);
    result.lines().forEach(screen::line);
    return result.done() ? Exit.DONE : Exit.FAILED;
  }
}
