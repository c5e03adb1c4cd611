package io.fenceline.server.http;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.fenceline.api.BackupLineReader;
import io.fenceline.engine.api.BackupLines;
import io.fenceline.engine.api.NodeApi;
import io.fenceline.engine.api.RestoreOptions;
import io.fenceline.engine.api.RestoreReport;
import io.fenceline.engine.backup.BackupFormat;
import io.fenceline.engine.port.StoreUnavailableException;
import io.fenceline.server.auth.Token;
import io.fenceline.server.auth.TokenRole;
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
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicBoolean;
import org.slf4j.LoggerFactory;

/** Backups and restores. Each holds its request's thread, which does the file's I/O. */
final class BackupRoutes {
  private static final long MAX_BYTES = 4L << 30;
  private static final int MAX_CONCURRENT = 2;

  private final NodeApi node;
  private final Path tempDir;
  private final Semaphore permits = new Semaphore(MAX_CONCURRENT);

  BackupRoutes(NodeApi node, Path tempDir) {
    this.node = node;
    this.tempDir = tempDir;
  }

  void addTo(Router router) {
    router.get("/api/v1/backup", TokenRole.ADMIN, context -> withPermit(() -> backup(context)));
    router.post(
        "/api/v1/restore",
        TokenRole.ADMIN,
        (context, token) -> withPermit(() -> restore(context, token)));
  }

  private void withPermit(Runnable work) {
    if (!permits.tryAcquire()) {
      throw new ProblemException(
          HttpStatus.TOO_MANY_REQUESTS,
          "this node is busy with "
              + MAX_CONCURRENT
              + " backups or restores; try again after them");
    }
    try {
      work.run();
    } finally {
      permits.release();
    }
  }

  private void backup(Context context) {
    QueryParameters.of(context);
    BackupLines lines = node.backup();
    // Before anything is sent, so that a store that is away is an ordinary error.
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
      LoggerFactory.getLogger(BackupRoutes.class).info("a backup's reader went away");
    }
  }

  private void restore(Context context, Token token) {
    QueryParameters query = QueryParameters.of(context, "dry_run", "force", "reason");
    String why = query.text("reason").orElse("");
    if (why.codePointCount(0, why.length()) > RequestBodies.MAX_TEXT || !Printable.isPlain(why)) {
      throw QueryParameters.invalid(
          "reason", "must be one line of at most " + RequestBodies.MAX_TEXT + " characters");
    }
    RestoreOptions order =
        new RestoreOptions(token.name(), why, query.flag("dry_run"), query.flag("force"));
    if (context.req().getContentLengthLong() > MAX_BYTES) {
      throw tooLarge();
    }
    try (FileChannel file =
        FileChannel.open(
            Files.createTempFile(tempDir, "restore-", ".tmp"),
            StandardOpenOption.READ,
            StandardOpenOption.WRITE,
            StandardOpenOption.DELETE_ON_CLOSE)) {
      file.transferFrom(Channels.newChannel(context.req().getInputStream()), 0, MAX_BYTES + 1);
      if (file.size() > MAX_BYTES) {
        throw tooLarge();
      }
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

  /** One reading of the file, from its start. */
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

  private static ProblemException tooLarge() {
    return new ProblemException(
        HttpStatus.CONTENT_TOO_LARGE, "a backup must be at most " + (MAX_BYTES >> 30) + " GiB");
  }
}
