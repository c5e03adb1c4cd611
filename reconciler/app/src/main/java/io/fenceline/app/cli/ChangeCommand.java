package io.fenceline.app.cli;

import io.fenceline.app.client.Exit;
import io.fenceline.app.client.Follower;
import io.fenceline.app.client.Operations;
import io.fenceline.app.client.Patience;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** A command that asks for a change to one plan, and follows it. */
abstract class ChangeCommand extends ClientCommand {
  @Parameters(
      paramLabel = "PLAN",
      converter = Converters.Name.class,
      description = "The plan's name.")
  private String plan = "";

  @Option(names = "--reason", paramLabel = "TEXT", order = 90, description = "For the history.")
  private String reason = "";

  @Mixin private Waiting waiting = new Waiting();

  /** The route under the plan. */
  abstract String route();

  /** Adds this command's own fields to the request. */
  void describe(Map<String, @Nullable Object> body) {}

  Follower.Epilogue epilogue(String planName) {
    return Follower.Epilogue.NONE;
  }

  /** The request, checked as far as it can be without a node. */
  final Map<String, @Nullable Object> body() {
    Map<String, @Nullable Object> body = new LinkedHashMap<>(Map.of("reason", reason));
    describe(body);
    body.values().removeIf(Objects::isNull);
    return body;
  }

  final String requiredReason(String question) {
    if (reason.isBlank()) {
      throw misuse("--reason is required: say " + question);
    }
    return reason;
  }

  @Override
  final Exit run() {
    Map<String, @Nullable Object> body = body();
    Patience patience = waiting.patience(this);
    return new Operations(api(), screen()).submit(plan, route(), body, patience, epilogue(plan));
  }
}
