package io.fenceline.cli.command;

import io.fenceline.cli.action.CommandSender;
import io.fenceline.cli.action.OperationFollower;
import io.fenceline.cli.action.WaitMode;
import io.fenceline.cli.view.Exit;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** A command that asks for a change to a plan, and follows it. */
abstract class ChangeCommand extends ClientCommand {

  @Option(names = "--reason", paramLabel = "TEXT", order = 90, description = "For the history.")
  private String reason = "";

  @Mixin private TagFlag tag = new TagFlag();
  @Mixin private WaitFlags waitFlags = new WaitFlags();

  /** The route under the plan. */
  abstract String route();

  /** Adds this command's own fields to the request. */
  void describe(Map<String, @Nullable Object> body) {}

  OperationFollower.Epilogue epilogue(String planName) {
    return OperationFollower.Epilogue.NONE;
  }

  /** The request, checked as far as it can be without a node. */
  final Map<String, @Nullable Object> body() {
    Map<String, @Nullable Object> body = new LinkedHashMap<>(Map.of("reason", reason));
    tag.addTo(body);
    describe(body);
    body.values().removeIf(Objects::isNull);
    return body;
  }

  final String requiredReason(String question) {
    if (reason.isBlank()) {
      throw usageError("--reason is required: say " + question);
    }
    return reason;
  }

  final WaitMode waitMode() {
    return waitFlags.mode(this);
  }

  final Exit submit(String plan) {
    Map<String, @Nullable Object> body = body();
    WaitMode waitMode = waitMode();
    return new CommandSender(api(), screen()).submit(plan, route(), body, waitMode, epilogue(plan));
  }
}
