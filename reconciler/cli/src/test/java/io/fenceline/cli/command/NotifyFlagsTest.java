package io.fenceline.cli.command;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.fenceline.server.notify.NotifyConfig;
import io.fenceline.support.UserException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import picocli.CommandLine;

/** Settings are checked at the start. Nothing here makes a request. */
class NotifyFlagsTest {
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          http://127.0.0.1/hush         | ''                    | ALL   | needs both
          ''                            | hush-hush-hush-hush   | ALL   | needs both
          ''                            | ''                    | ALL   | need --notify-url-file
          127.0.0.1/hush                | hush-hush-hush-hush   | ALL   | FENCELINE_NOTIFY_URL must hold one http
          ftp://127.0.0.1/hush          | hush-hush-hush-hush   | ALL   | FENCELINE_NOTIFY_URL must hold one http
          http://127.0.0.1/hush hush    | hush-hush-hush-hush   | ALL   | FENCELINE_NOTIFY_URL must hold one http
          http://127.0.0.1:99999/hush   | hush-hush-hush-hush   | ALL   | FENCELINE_NOTIFY_URL must hold one http
          http://me:hush@127.0.0.1/     | hush-hush-hush-hush   | ALL   | no user name or password
          http://127.0.0.1/hush         | hush                  | ALL   | at least 16 bytes
          http://127.0.0.1/hush         | whsec_hush-hush-hush! | ALL   | Base64 after whsec_
          http://127.0.0.1/hush         | hush-hush-hush-hush   | DRAFT | "DRAFT" is not ALL, DEFAULT or one of
          """)
  void aMistakeIsNamedAndNoSecretIsQuoted(String url, String key, String events, String says) {
    var environment = Map.of("FENCELINE_NOTIFY_URL", url, "FENCELINE_NOTIFY_SECRET", key);
    assertThatThrownBy(() -> config(environment, "--notify-events=" + events))
        .isInstanceOf(UserException.class)
        .hasMessageContaining(says)
        .hasMessageNotContaining("hush");
  }

  @Test
  void aFileOverridesTheEnvironmentAndEventsAddUp(@TempDir Path directory) throws IOException {
    Path file = Files.writeString(directory.resolve("url"), "http://127.0.0.1/hush\n");
    NotifyConfig config =
        config(
            Map.of("FENCELINE_NOTIFY_SLACK_URL", "not a URL"),
            "--notify-slack-url-file=" + file,
            "--notify-events=DEFAULT,ARMED");
    assertThat(config.receivers()).hasSize(1);
    assertThat(config.events()).contains("DRIFT", "ARMED").doesNotContain("PROGRESS");
    assertThat(config(Map.of("FENCELINE_NOTIFY_SLACK_URL", "http://127.0.0.1/hush")).toString())
        .contains("SLACK")
        .doesNotContain("hush");
  }

  private static NotifyConfig config(Map<String, String> environment, String... args) {
    return CommandLine.populateCommand(new NotifyFlags(), args).toConfig(environment);
  }
}
