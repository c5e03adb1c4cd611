package io.fenceline.app.cli;

import io.fenceline.app.client.Exit;
import io.fenceline.app.client.Operations;
import io.fenceline.app.client.Patience;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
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

  @Option(names = "--no-wait", order = 91, description = "Return once it is accepted.")
  private boolean noWait;

  @Option(names = "--keep-waiting", order = 92, description = "Go on watching if it is blocked.")
  private boolean keepWaiting;

  /** The route under the plan. */
  abstract String route();

  /** Adds this command's own fields to the request. */
  void describe(Map<String, @Nullable Object> body) {}

  /** The request, checked as far as it can be without a node. */
  final Map<String, @Nullable Object> body() {
    if (noWait && keepWaiting) {
      throw misuse("--no-wait and --keep-waiting exclude each other");
    }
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
    Patience following = keepWaiting ? Patience.UNTIL_ENDED : Patience.UNTIL_BLOCKED;
    return new Operations(api(), screen())
        .submit(plan, route(), body, noWait ? Patience.UNTIL_ACCEPTED : following);
  }
}
