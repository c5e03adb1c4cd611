package io.fenceline.drivers.postgres;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.fenceline.driver.ConfigurationException;
import io.fenceline.driver.Deadline;
import io.fenceline.driver.DeviceException;
import io.fenceline.drivers.support.Deadlines;
import io.fenceline.drivers.support.NoAnswerException;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.time.Duration;
import java.util.UUID;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;

/**
 * One psql that stays connected, and runs the statements that are written to its standard input. It
 * exits at any error. One thread uses it at a time.
 */
final class PsqlSession {
  /**
   * @param exit 0 if the statements succeeded, and otherwise the status with which psql exited
   * @param text what the statements printed, or else psql's error
   */
  record Answer(int exit, String text) {}

  private static final int MAX_ERROR_BYTES = 64 * 1024;

  private final Conninfo server;
  private final long openedAt = System.nanoTime();

  /** Random, so that no value in a result can be taken for it. */
  private final String endOfAnswer = UUID.randomUUID().toString();

  private final CompletableFuture<Process> process = new CompletableFuture<>();
  private final BlockingQueue<Answer> answers = new LinkedBlockingQueue<>();
  private volatile boolean overflowed;

  PsqlSession(Conninfo server, ProcessBuilder command) {
    this.server = server;
    // The kernel kills psql when the thread that started it ends (setpriv --pdeathsig), so it is
    // started by the thread that reads it.
    Thread reader = new Thread(() -> run(command), "psql-reader");
    reader.setDaemon(true);
    reader.start();
  }

  Conninfo server() {
    return server;
  }

  boolean isOlderThan(Duration age) {
    return System.nanoTime() - openedAt > age.toNanos();
  }

  Answer query(Deadline deadline, String... statements) {
    try {
      send(process.get(deadline.remaining().toNanos(), TimeUnit.NANOSECONDS), statements);
      Answer answer = answers.poll(deadline.remaining().toNanos(), TimeUnit.NANOSECONDS);
      if (answer == null) {
        throw new TimeoutException();
      }
      if (overflowed) {
        throw new DeviceException("PostgreSQL at " + server.address() + " gave too long an answer");
      }
      return answer;
    } catch (ExecutionException e) {
      throw new ConfigurationException("cannot run psql: " + e.getCause());
    } catch (TimeoutException e) {
      throw new NoAnswerException(Psql.NO_ANSWER_IN_TIME);
    } catch (InterruptedException e) {
      throw Deadlines.interrupted();
    }
  }

  private void send(Process psql, String... statements) {
    try {
      OutputStream in = psql.getOutputStream();
      in.write(
          (String.join("\n;\n", statements) + "\n;\n\\echo -n " + endOfAnswer + "\n")
              .getBytes(UTF_8));
      in.flush();
    } catch (IOException exited) {
      // The reader reports why.
    }
  }

  /** An idle psql logs out at the end of its input, which leaves nothing in the server's log. */
  void logOut() {
    var unused =
        process.thenAccept(
            psql -> {
              try {
                psql.getOutputStream().close();
              } catch (IOException exitedAlready) {
                // It is killed below in any case.
              }
              CompletableFuture.delayedExecutor(500, TimeUnit.MILLISECONDS)
                  .execute(psql::destroyForcibly);
            });
  }

  private void run(ProcessBuilder command) {
    Answer last = new Answer(-1, "");
    try {
      Process psql = command.start();
      process.complete(psql);
      try (BufferedReader out = psql.inputReader(UTF_8);
          InputStream errors = psql.getErrorStream()) {
        readAnswers(out, errors);
        if (!overflowed) {
          String error = new String(errors.readNBytes(MAX_ERROR_BYTES), UTF_8);
          int exit = psql.waitFor();
          last = new Answer(exit == 0 ? -1 : exit, error);
        }
      }
    } catch (IOException | InterruptedException e) {
      process.completeExceptionally(e);
    } finally {
      answers.add(last);
    }
  }

  private void readAnswers(BufferedReader out, InputStream errors) throws IOException {
    StringBuilder text = new StringBuilder();
    char[] chunk = new char[1024];
    for (int count; !overflowed && (count = out.read(chunk)) >= 0; ) {
      int end = text.append(chunk, 0, count).length() - endOfAnswer.length();
      overflowed = end > Psql.MAX_OUTPUT_BYTES;
      if (end >= 0 && text.indexOf(endOfAnswer, end) == end) {
        // Warnings would otherwise fill the pipe, and be quoted with a later error.
        errors.readNBytes(errors.available());
        answers.add(new Answer(0, text.substring(0, end)));
        text.setLength(0);
      }
    }
  }
}
