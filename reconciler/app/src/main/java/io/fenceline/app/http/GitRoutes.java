package io.fenceline.app.http;

import io.fenceline.app.forge.ForgeKind;
import io.fenceline.app.forge.WebhookProof;
import io.fenceline.app.review.LiveState;
import io.fenceline.app.source.PlanArchive;
import io.fenceline.app.source.SourceTree;
import io.fenceline.app.support.Failure;
import io.fenceline.app.tokens.Role;
import io.javalin.http.Context;
import io.javalin.http.HttpStatus;
import java.io.IOException;
import java.nio.channels.Channels;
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
 * Dry runs and webhooks. Each holds its request's thread, so few may run at once: the rest of the
 * threads are for lease answers.
 */
public final class GitRoutes {
  private static final int HOOK_BYTES = 2 << 20;
  private static final int HOOKS_AT_ONCE = 8;
  private static final int DRY_RUNS_IN_LINE = 4;
  private static final Duration LONGEST_IN_LINE = Duration.ofMinutes(1);

  private final Judge judge;
  private final Runnable prompt;
  private final Supplier<Optional<String>> webhookSecret;
  private final Semaphore hooks = new Semaphore(HOOKS_AT_ONCE);
  private final Semaphore line = new Semaphore(DRY_RUNS_IN_LINE);

  /** One at a time, since each may hold a whole repository in memory. */
  private final Semaphore turn = new Semaphore(1, true);

  /** Holds plan files against the live state. */
  public interface Judge {
    LiveState judge(SourceTree files) throws IOException;
  }

  /** The secret is asked for at each hook. With none, every hook is refused. */
  public GitRoutes(Judge judge, Runnable prompt, Supplier<Optional<String>> webhookSecret) {
    this.judge = judge;
    this.prompt = prompt;
    this.webhookSecret = webhookSecret;
  }

  void addTo(Router router, Path scratch) {
    router.post(
        LiveState.ROUTE,
        Role.VIEWER,
        (context, token) -> within(line, "dry runs", () -> dryRun(context, scratch)));
    router.openPost("/api/v1/webhook", context -> within(hooks, "webhooks", () -> hook(context)));
  }

  private static void within(Semaphore bound, String what, Runnable work) {
    if (!bound.tryAcquire()) {
      throw busy(what);
    }
    try {
      work.run();
    } finally {
      bound.release();
    }
  }

  private static Problem busy(String what) {
    return new Problem(
        HttpStatus.TOO_MANY_REQUESTS, "this node is busy with other " + what + "; try again");
  }

  private void hook(Context context) {
    String secret = secret();
    byte[] body = Body.bytes(context, HOOK_BYTES);
    if (Stream.of(ForgeKind.values())
        .noneMatch(kind -> WebhookProof.isValid(kind, context::header, body, secret))) {
      throw new Problem(
          HttpStatus.UNAUTHORIZED,
          "the webhook is not signed with the secret in this node's --webhook-secret-file");
    }
    prompt.run();
    context.status(HttpStatus.ACCEPTED).json(Map.of("message", "the repository will be read"));
  }

  private String secret() {
    try {
      return webhookSecret
          .get()
          .orElseThrow(
              () ->
                  new Problem(
                      HttpStatus.NOT_FOUND,
                      "this node takes no webhooks; start it with --webhook-secret-file"));
    } catch (Failure e) {
      // The caller has proved nothing yet, and is told of no file.
      LoggerFactory.getLogger(GitRoutes.class).warn("a webhook is refused: {}", e.getMessage());
      throw new Problem(
          HttpStatus.SERVICE_UNAVAILABLE, "this node cannot read its webhook secret; see its log");
    }
  }

  private void dryRun(Context context, Path scratch) {
    Query.of(context);
    if (context.req().getContentLengthLong() > PlanArchive.MAX_BYTES) {
      throw tooLarge();
    }
    try {
      Path file = Files.createTempFile(scratch, "dry-run-", ".tmp");
      try {
        receive(context, file);
        context.json(judgeInTurn(file));
      } finally {
        Files.delete(file);
      }
    } catch (ZipException e) {
      throw new Problem(
          HttpStatus.BAD_REQUEST,
          "the body must be a zip archive of the plan files: " + e.getMessage());
    } catch (IOException e) {
      throw new Problem(
          HttpStatus.INSUFFICIENT_STORAGE,
          "the archive could not be received into the node's data directory: " + Failure.reason(e));
    }
  }

  private static void receive(Context context, Path file) throws IOException {
    try (FileChannel into = FileChannel.open(file, StandardOpenOption.WRITE)) {
      into.transferFrom(
          Channels.newChannel(context.req().getInputStream()), 0, PlanArchive.MAX_BYTES + 1L);
      if (into.size() > PlanArchive.MAX_BYTES) {
        throw tooLarge();
      }
    }
  }

  private LiveState judgeInTurn(Path file) throws IOException {
    try {
      if (!turn.tryAcquire(LONGEST_IN_LINE.toSeconds(), TimeUnit.SECONDS)) {
        throw busy("dry runs");
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new Problem(HttpStatus.SERVICE_UNAVAILABLE, "the node is stopping; ask another");
    }
    try (ZipFile zip = new ZipFile(file.toFile())) {
      return judge.judge(PlanArchive.list(zip));
    } finally {
      turn.release();
    }
  }

  private static Problem tooLarge() {
    return new Problem(
        HttpStatus.CONTENT_TOO_LARGE,
        "the archive must be at most " + (PlanArchive.MAX_BYTES >> 20) + " MiB");
  }
}
