package io.fenceline.drivers.postgres;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.fenceline.driver.Deadline;
import io.fenceline.drivers.support.Deadlines;
import io.fenceline.drivers.support.NoAnswerException;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.OutputStream;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;

/** A psql that stays connected, and runs the statements that are written to it. */
final class PsqlProcess {
  private static final String END = "\u001e";
  private static final int MAX_OUTPUT_CHARS = 1024 * 1024;

  private final CompletableFuture<Process> process = new CompletableFuture<>();

  /** An empty value says that psql has ended. */
  private final BlockingQueue<Optional<String>> answers = new LinkedBlockingQueue<>();

  private final CompletableFuture<Boolean> finished = new CompletableFuture<>();

  /**
   * It ends after its lifetime even if nobody calls again, or it would hold up a smart shutdown.
   */
  PsqlProcess(ProcessBuilder command, Duration lifetime) {
    var unused =
        finished
            .completeOnTimeout(true, lifetime.toMillis(), TimeUnit.MILLISECONDS)
            .thenAcceptBoth(process, (ignored, psql) -> logOut(psql));
    // The kernel kills psql when the thread that started it ends, so its reader starts it.
    Thread reader = new Thread(() -> run(command), "psql-reader");
    reader.setDaemon(true);
    reader.start();
  }

  /** What the statements print; empty if psql has ended, as it does at any error. */
  Optional<String> query(Deadline deadline, String... statements) {
    try {
      long nanos = deadline.remaining().toNanos();
      OutputStream in = process.get(nanos, TimeUnit.NANOSECONDS).getOutputStream();
      in.write((String.join(";\n", statements) + ";\n\\echo -n '" + END + "'\n").getBytes(UTF_8));
      in.flush();
      Optional<String> answer = answers.poll(deadline.remaining().toNanos(), TimeUnit.NANOSECONDS);
      if (answer == null) {
        throw new TimeoutException();
      }
      return answer;
    } catch (IOException | ExecutionException ended) {
      return Optional.empty();
    } catch (TimeoutException e) {
      throw new NoAnswerException("no answer from PostgreSQL in time");
    } catch (InterruptedException e) {
      throw Deadlines.interrupted();
    }
  }

  void end() {
    finished.complete(true);
  }

  /** An idle psql logs out at the end of its input, which leaves nothing in the server's log. */
  private static void logOut(Process psql) {
    try {
      psql.getOutputStream().close();
    } catch (IOException endedAlready) {
      // It is killed below in any case.
    }
    CompletableFuture.delayedExecutor(500, TimeUnit.MILLISECONDS).execute(psql::destroyForcibly);
  }

  private void run(ProcessBuilder command) {
    try {
      Process psql = command.redirectError(ProcessBuilder.Redirect.DISCARD).start();
      process.complete(psql);
      try (BufferedReader out = psql.inputReader(UTF_8)) {
        StringBuilder answer = new StringBuilder();
        for (int next = out.read();
            next >= 0 && answer.length() < MAX_OUTPUT_CHARS;
            next = out.read()) {
          if (next == END.charAt(0)) {
            answers.add(Optional.of(answer.toString()));
            answer.setLength(0);
          } else {
            answer.append((char) next);
          }
        }
      }
    } catch (IOException e) {
      process.completeExceptionally(e);
    } finally {
      answers.add(Optional.empty());
    }
  }
}
