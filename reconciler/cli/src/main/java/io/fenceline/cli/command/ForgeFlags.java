package io.fenceline.cli.command;

import io.fenceline.plans.git.GitOptions;
import io.fenceline.review.ReviewPublisher;
import io.fenceline.review.bot.BotConfig;
import io.fenceline.review.forge.ForgeKind;
import io.fenceline.review.forge.ForgeOptions;
import io.fenceline.server.wiring.ServerConfig;
import io.fenceline.support.TextFile;
import io.fenceline.support.UserException;
import java.net.URI;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The settings of a node that concern its forge. */
final class ForgeFlags {
  private static final Duration DEFAULT_REVIEW_INTERVAL = Duration.ofMinutes(5);
  private static final int MAX_SECRET_BYTES = 4096;

  @Option(
      names = "--webhook-secret-file",
      paramLabel = "FILE",
      description = "Accept the forge's webhooks if they are signed with the secret in this file.")
  private @Nullable Path webhookSecret;

  @Option(
      names = "--forge",
      paramLabel = "KIND",
      description = "github, gitlab, gitea or forgejo: comment on pull requests, and set statuses.")
  private @Nullable String kind;

  @Option(names = "--forge-token-file", paramLabel = "FILE", description = "The forge's API token.")
  private @Nullable Path token;

  @Option(
      names = "--forge-url",
      paramLabel = "URL",
      description = "The base URL of the forge's API. Default: derived from --repo.")
  private @Nullable String url;

  @Option(
      names = "--forge-project",
      paramLabel = "OWNER/NAME",
      description = "The project on the forge. Default: derived from --repo.")
  private @Nullable String project;

  @Option(
      names = "--forge-label",
      paramLabel = "NAME",
      description =
          "The prefix of the commit statuses' names. Default: fenceline, followed by any --path.")
  private @Nullable String label;

  @Option(
      names = "--review-seconds",
      paramLabel = "N",
      description = "How often open pull requests are reviewed again. Default: 300.")
  private @Nullable Duration review;

  ServerConfig.Reviews toConfig(GitOptions git) {
    return new ServerConfig.Reviews(
        webhookSecret == null ? null : secretIn(webhookSecret),
        kind == null ? noBot() : bot(ForgeKind.named(kind), git));
  }

  private @Nullable BotConfig noBot() {
    if (Stream.of(token, url, project, label, review).anyMatch(Objects::nonNull)) {
      throw new UserException("--review-seconds and the --forge-* flags need --forge");
    }
    return null;
  }

  private BotConfig bot(ForgeKind forge, GitOptions git) {
    if (token == null) {
      throw new UserException("--forge needs --forge-token-file");
    }
    Duration period = Objects.requireNonNullElse(review, DEFAULT_REVIEW_INTERVAL);
    if (period.toSeconds() < 1) {
      throw new UserException("--review-seconds must be at least 1");
    }
    Optional<ForgeOptions.Location> found = ForgeOptions.locate(forge, git.repo());
    if (found.isEmpty() && (url == null || project == null)) {
      throw new UserException(
          "--repo does not say where the forge is; give --forge-url and --forge-project");
    }
    return new BotConfig(
        new ForgeOptions(
            forge,
            url == null ? found.orElseThrow().apiUrl() : parse(url),
            project == null ? found.orElseThrow().project() : project,
            secretIn(token),
            git.caFile()),
        ReviewPublisher.label(label, git.path()),
        period);
  }

  private static URI parse(String url) {
    try {
      return URI.create(url);
    } catch (IllegalArgumentException quotesTheUrl) {
      throw new UserException("--forge-url is not a URL");
    }
  }

  /**
   * The file is read at each use, so that the secret can be rotated without a restart. It is also
   * read now, so that a mistake stops the node's start.
   */
  private static Supplier<String> secretIn(Path file) {
    read(file);
    return () -> read(file);
  }

  private static String read(Path file) {
    String secret = TextFile.read(file, MAX_SECRET_BYTES).strip();
    if (secret.lines().count() != 1) {
      throw new UserException(file + " must hold the secret, on one line");
    }
    return secret;
  }
}
