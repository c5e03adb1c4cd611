package io.fenceline.cli.command;

import io.fenceline.server.notify.NotifyConfig;
import io.fenceline.server.notify.NotifyReceiver;
import io.fenceline.server.notify.NotifySecret;
import io.fenceline.server.notify.ReceiverType;
import io.fenceline.support.UserException;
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
      description = "A file with the key that signs those notifications. Default: $" + SECRET + ".")
  private @Nullable Path secret;

  @Option(
      names = "--notify-slack-url-file",
      paramLabel = "FILE",
      description = "A file with the URL of a Slack incoming webhook. Default: $" + SLACK_URL + ".")
  private @Nullable Path slackUrl;

  @Option(
      names = "--notify-events",
      paramLabel = "EVENT",
      split = ",",
      description = "The events to send. ALL means every event, and DEFAULT the default set.")
  private List<String> events = new ArrayList<>();

  @Option(
      names = "--notify-ca-file",
      paramLabel = "FILE",
      description = "PEM certificates to trust.")
  private @Nullable Path caFile;

  NotifyConfig toConfig(Map<String, String> environment) {
    NotifySecret webhook = find(url, URL, environment);
    NotifySecret keys = find(secret, SECRET, environment);
    NotifySecret slack = find(slackUrl, SLACK_URL, environment);
    if ((webhook == null) != (keys == null)) {
      throw new UserException(
          "a webhook needs both --notify-url-file (or %s) and --notify-secret-file (or %s)"
              .formatted(URL, SECRET));
    }
    List<NotifyReceiver> receivers = new ArrayList<>();
    if (webhook != null) {
      receivers.add(new NotifyReceiver(ReceiverType.WEBHOOK, webhook, keys));
    }
    if (slack != null) {
      receivers.add(new NotifyReceiver(ReceiverType.SLACK, slack, null));
    }
    if (receivers.isEmpty() && (caFile != null || !events.isEmpty())) {
      throw new UserException(
          "--notify-events and --notify-ca-file need --notify-url-file or --notify-slack-url-file");
    }
    return new NotifyConfig(
        receivers, NotifyConfig.events(events.isEmpty() ? List.of("DEFAULT") : events), caFile);
  }

  private static @Nullable NotifySecret find(
      @Nullable Path file, String variable, Map<String, String> environment) {
    if (file != null) {
      return NotifySecret.inFile(file);
    }
    String value = environment.getOrDefault(variable, "");
    return value.isEmpty() ? null : NotifySecret.inVariable(variable, value);
  }
}
