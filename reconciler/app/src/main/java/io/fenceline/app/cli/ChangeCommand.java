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

/** A command that asks for a change to a plan, and follows it. */
abstract class ChangeCommand extends ClientCommand {

  @Option(names = "--reason", paramLabel = "TEXT", order = 90, description = "For the history.")
  private String reason = "";

  @Mixin private Tagging tagging = new Tagging();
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
    tagging.addTo(body);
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

  final Patience patience() {
    return waiting.patience(this);
  }

  final Exit submit(String plan) {
    Map<String, @Nullable Object> body = body();
    Patience patience = patience();
    return new Operations(api(), screen()).submit(plan, route(), body, patience, epilogue(plan));
  }
}
