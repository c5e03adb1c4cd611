package io.fenceline.app.cli;

import io.fenceline.app.notify.NotifyConfig;
import io.fenceline.app.notify.Receiver;
import io.fenceline.app.notify.Secret;
import io.fenceline.app.notify.Style;
import io.fenceline.app.support.Failure;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The settings of a node that concern notifications. No flag takes a secret itself. */
final class NotifyFlags {
  private static final String URL = "FENCELINE_NOTIFY_URL";
  private static final String SECRET = "FENCELINE_NOTIFY_SECRET";
  private static final String SLACK_URL = "FENCELINE_NOTIFY_SLACK_URL";

  @Option(
      names = "--notify-url-file",
      paramLabel = "FILE",
      description = "Post changes of state to the URL in this file. Default: $" + URL + ".")
  private @Nullable Path url;

  @Option(
      names = "--notify-secret-file",
      paramLabel = "FILE",
      description = "The key that signs them. Default: $" + SECRET + ".")
  private @Nullable Path secret;

  @Option(
      names = "--notify-slack-url-file",
      paramLabel = "FILE",
      description = "A Slack incoming webhook's URL. Default: $" + SLACK_URL + ".")
  private @Nullable Path slackUrl;

  @Option(
      names = "--notify-events",
      paramLabel = "EVENT",
      split = ",",
      description = "Which to send; ALL and DEFAULT stand for several.")
  private List<String> events = new ArrayList<>();

  @Option(
      names = "--notify-ca-file",
      paramLabel = "FILE",
      description = "PEM certificates to trust.")
  private @Nullable Path caFile;

  NotifyConfig toConfig(Map<String, String> environment) {
    Secret webhook = find(url, URL, environment);
    Secret keys = find(secret, SECRET, environment);
    Secret slack = find(slackUrl, SLACK_URL, environment);
    if ((webhook == null) != (keys == null)) {
      throw new Failure(
          "a webhook needs both --notify-url-file (or %s) and --notify-secret-file (or %s)"
              .formatted(URL, SECRET));
    }
    List<Receiver> receivers = new ArrayList<>();
    if (webhook != null) {
      receivers.add(new Receiver(Style.WEBHOOK, webhook, keys));
    }
    if (slack != null) {
      receivers.add(new Receiver(Style.SLACK, slack, null));
    }
    if (receivers.isEmpty() && (caFile != null || !events.isEmpty())) {
      throw new Failure(
          "--notify-events and --notify-ca-file need --notify-url-file or --notify-slack-url-file");
    }
    return new NotifyConfig(
        receivers, NotifyConfig.events(events.isEmpty() ? List.of("DEFAULT") : events), caFile);
  }

  private static @Nullable Secret find(
      @Nullable Path file, String variable, Map<String, String> environment) {
    if (file != null) {
      return Secret.inFile(file);
    }
    String value = environment.getOrDefault(variable, "");
    return value.isEmpty() ? null : Secret.inVariable(variable, value);
  }
}
