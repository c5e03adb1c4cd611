package io.fenceline.server.http;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.fenceline.api.BackupLineReader;
import io.fenceline.api.RequestField;
import io.fenceline.engine.api.BackupLines;
import io.fenceline.engine.api.NodeApi;
import io.fenceline.engine.api.RestoreOptions;
import io.fenceline.engine.api.RestoreReport;
import io.fenceline.engine.backup.BackupFormat;
import io.fenceline.engine.port.StoreUnavailableException;
import io.fenceline.model.access.Token;
import io.fenceline.model.access.TokenRole;
import io.fenceline.support.Printable;
import io.fenceline.support.UserException;
import io.javalin.http.Context;
import io.javalin.http.HttpStatus;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executor;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.atomic.AtomicBoolean;
import org.slf4j.LoggerFactory;

/**
 * The routes that stream a backup and restore one. The request's thread does the file I/O, so that
 * the node's event loops never block on it.
 */
final class BackupRoutes {
  private static final long MAX_BYTES = 4L << 30;
  private static final int MAX_CONCURRENT = 2;

  private final NodeApi node;
  private final Path tempDir;
  private final HttpThreads.Quota quota =
      new HttpThreads.Quota(
          MAX_CONCURRENT,
          "this node is busy with "
              + MAX_CONCURRENT
              + " backups or restores; try again after them");

  BackupRoutes(NodeApi node, Path tempDir) {
    this.node = node;
    this.tempDir = tempDir;
  }

  void addTo(Router router) {
    router.get("/api/v1/backup", TokenRole.ADMIN, context -> quota.run(() -> backup(context)));
    router.post(
        "/api/v1/restore",
        TokenRole.ADMIN,
        (context, token) -> quota.run(() -> restore(context, token)));
  }

  private void backup(Context context) {
    UrlParameters.of(context);
    BackupLines lines = node.backup();
    // The first batch is read before the status is sent, so that an unreachable store gives 503.
    List<String> batch = await(lines.next());
    context.contentType("application/x-ndjson");
    try {
      OutputStream out = context.res().getOutputStream();
      try {
        for (; !batch.isEmpty(); batch = await(lines.next())) {
          out.write((String.join("\n", batch) + "\n").getBytes(UTF_8));
        }
      } catch (StoreUnavailableException e) {
        out.write((BackupFormat.failure(String.valueOf(e.getMessage())) + "\n").getBytes(UTF_8));
      }
    } catch (IOException e) {
      LoggerFactory.getLogger(BackupRoutes.class).info("the client disconnected during a backup");
    }
  }

  private void restore(Context context, Token token) {
    UrlParameters url = UrlParameters.of(context, "dry_run", "force", "reason");
    String why = url.text("reason").orElse("");
    if (why.codePointCount(0, why.length()) > RequestField.MAX_TEXT_LENGTH
        || !Printable.isPlain(why)) {
      throw UrlParameters.invalid(
          "reason", "must be one line of at most " + RequestField.MAX_TEXT_LENGTH + " characters");
    }
    RestoreOptions order =
        new RestoreOptions(token.name(), why, url.flag("dry_run"), url.flag("force"));

    try (FileChannel file =
        FileChannel.open(
            Files.createTempFile(tempDir, "restore-", ".tmp"),
            StandardOpenOption.READ,
            StandardOpenOption.WRITE,
            StandardOpenOption.DELETE_ON_CLOSE)) {
      RequestBodies.save(
          context, file, MAX_BYTES, "a backup must be at most " + (MAX_BYTES >> 30) + " GiB");
      RestoreReport report = restore(file, order);
      if (report.outcome() == RestoreReport.Outcome.REFUSED) {
        throw new ProblemException(HttpStatus.CONFLICT, report.message()).with("report", report);
      }
      context.json(report);
    } catch (IOException e) {
      throw new ProblemException(
          HttpStatus.INSUFFICIENT_STORAGE,
          "the backup could not be received into the node's data directory: "
              + UserException.reason(e));
    }
  }

  /** Starts the restore on the node, and does the file reads that it asks for until it ends. */
  private RestoreReport restore(FileChannel file, RestoreOptions order) {
    BlockingQueue<Runnable> reads = new LinkedBlockingQueue<>();
    CompletableFuture<RestoreReport> report = node.restore(() -> lines(file, reads::add), order);
    var unused = report.whenComplete((done, failure) -> reads.add(() -> {}));
    try {
      while (!report.isDone()) {
        reads.take().run();
      }
    } catch (InterruptedException e) {
      throw stopping();
    }
    return await(report);
  }

  /** One pass over the file, from its start. A restore makes several. */
  private static BackupLines lines(FileChannel file, Executor reads) {
    BackupLineReader reader = new BackupLineReader(Channels.newInputStream(file));
    AtomicBoolean begun = new AtomicBoolean();
    return () ->
        CompletableFuture.supplyAsync(
            () -> {
              try {
                if (!begun.getAndSet(true)) {
                  file.position(0);
                }
                return reader.batch();
              } catch (IOException e) {
                throw new UncheckedIOException(e);
              }
            },
            reads);
  }

  private static <T> T await(CompletableFuture<T> future) {
    try {
      return future.get();
    } catch (ExecutionException e) {
      throw e.getCause() instanceof RuntimeException cause ? cause : new IllegalStateException(e);
    } catch (InterruptedException e) {
      throw stopping();
    }
  }

  private static RuntimeException stopping() {
    Thread.currentThread().interrupt();
    return new StoreUnavailableException("the node is stopping; run it again");
  }
}
