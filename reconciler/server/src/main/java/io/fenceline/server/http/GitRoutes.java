package io.fenceline.server.http;

import io.fenceline.model.access.TokenRole;
import io.fenceline.plans.files.PlanArchive;
import io.fenceline.plans.files.SourceTree;
import io.fenceline.review.LiveState;
import io.fenceline.review.forge.ForgeKind;
import io.fenceline.review.forge.WebhookSignature;
import io.fenceline.support.UserException;
import io.javalin.http.Context;
import io.javalin.http.HttpStatus;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import java.util.stream.Stream;
import java.util.zip.ZipException;
import java.util.zip.ZipFile;
import org.slf4j.LoggerFactory;

/**
 * The routes that concern the repository: the dry run of a set of plan files, and the forge's
 * webhook.
 */
public final class GitRoutes {
  static final String WEBHOOK = "/api/v1/webhook";
  static final int MAX_WEBHOOK_BYTES = 2 << 20;
  private static final int MAX_QUEUED_DRY_RUNS = 4;
  private static final Duration MAX_QUEUE_WAIT = Duration.ofMinutes(1);

  private final Previewer previewer;
  private final Runnable refreshRepository;
  private final Supplier<Optional<String>> webhookSecret;
  private final HttpThreads.Quota dryRuns =
      new HttpThreads.Quota(
          MAX_QUEUED_DRY_RUNS, "this node is busy with other dry runs; try again");

  /** Dry runs take turns, since each may hold a whole repository in memory. */
  private final Semaphore dryRunLock = new Semaphore(1, true);

  /** Works out what a set of plan files would change if they were committed. */
  public interface Previewer {
    LiveState preview(SourceTree files) throws IOException;
  }

  /** The secret is read for each webhook, so that it can be replaced. With none, all get 404. */
  public GitRoutes(
      Previewer previewer, Runnable refreshRepository, Supplier<Optional<String>> webhookSecret) {
    this.previewer = previewer;
    this.refreshRepository = refreshRepository;
    this.webhookSecret = webhookSecret;
  }

  void addTo(Router router, Path tempDir) {
    router.post(
        LiveState.ROUTE,
        TokenRole.VIEWER,
        (context, token) -> dryRuns.run(() -> dryRun(context, tempDir)));
    router.postWithoutToken(WEBHOOK, this::webhook);
  }

  private void webhook(Context context) {
    String secret = secret();
    byte[] body = RequestBodies.bytes(context, MAX_WEBHOOK_BYTES);
    if (Stream.of(ForgeKind.values())
        .noneMatch(kind -> WebhookSignature.isValid(kind, context::header, body, secret))) {
      throw new ProblemException(
          HttpStatus.UNAUTHORIZED,
          "the webhook is not signed with the secret in this node's --webhook-secret-file");
    }
    refreshRepository.run();
    context.status(HttpStatus.ACCEPTED).json(Map.of("message", "the repository will be read"));
  }

  private String secret() {
    try {
      return webhookSecret
          .get()
          .orElseThrow(
              () ->
                  new ProblemException(
                      HttpStatus.NOT_FOUND,
                      "this node takes no webhooks; start it with --webhook-secret-file"));
    } catch (UserException e) {
      // The caller is not authenticated yet, so the response does not name the file.
      LoggerFactory.getLogger(GitRoutes.class).warn("a webhook is refused: {}", e.getMessage());
      throw new ProblemException(
          HttpStatus.SERVICE_UNAVAILABLE, "this node cannot read its webhook secret; see its log");
    }
  }

  private void dryRun(Context context, Path tempDir) {
    UrlParameters.of(context);
    String tooLarge = "the archive must be at most " + (PlanArchive.MAX_BYTES >> 20) + " MiB";
    try {
      Path file = Files.createTempFile(tempDir, "dry-run-", ".tmp");
      try (FileChannel channel = FileChannel.open(file, StandardOpenOption.WRITE)) {
        RequestBodies.save(context, channel, PlanArchive.MAX_BYTES, tooLarge);
        context.json(previewOneAtATime(file));
      } finally {
        Files.delete(file);
      }
    } catch (ZipException e) {
      throw new ProblemException(
          HttpStatus.BAD_REQUEST,
          "the body must be a zip archive of the plan files: " + e.getMessage());
    } catch (IOException e) {
      throw new ProblemException(
          HttpStatus.INSUFFICIENT_STORAGE,
          "the archive could not be received into the node's data directory: "
              + UserException.reason(e));
    }
  }

  private LiveState previewOneAtATime(Path file) throws IOException {
    try {
      if (!dryRunLock.tryAcquire(MAX_QUEUE_WAIT.toSeconds(), TimeUnit.SECONDS)) {
        throw dryRuns.busy();
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new ProblemException(
          HttpStatus.SERVICE_UNAVAILABLE, "the node is stopping; ask another");
    }
    try (ZipFile zip = new ZipFile(file.toFile())) {
      return previewer.preview(PlanArchive.list(zip));
    } finally {
      dryRunLock.release();
    }
  }
}
