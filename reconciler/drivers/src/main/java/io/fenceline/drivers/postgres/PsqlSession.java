package io.fenceline.drivers.postgres;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.fenceline.driver.ConfigurationException;
import io.fenceline.driver.Deadline;
import io.fenceline.driver.DeviceException;
import io.fenceline.drivers.support.Deadlines;
import io.fenceline.drivers.support.NoAnswerException;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.OutputStream;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;

/**
 * Keeps one psql connected, for the reads that a node repeats every second. Starting psql for each
 * would cost a process and a login each time.
 *
 * <p>When the connection is busy or has failed, {@link Psql#runOnce} runs the statements instead.
 * That is also how an error gets its message, since the open psql only exits.
 */
final class PsqlSession implements AutoCloseable {
  /** Each refused login is a line in the server's log, so one is not repeated every second. */
  private static final Duration PAUSE_AFTER_REFUSAL = Duration.ofSeconds(5);

  private static final Duration BUSY_WAIT = Duration.ofMillis(100);

  private record RefusedLogin(DeviceException reason, Deadline expiry) {}

  private final Duration lifetime;
  private final ReentrantLock inUse = new ReentrantLock();
  private final AtomicReference<@Nullable Connection> open = new AtomicReference<>();
  private final Map<Conninfo, RefusedLogin> refusals = new ConcurrentHashMap<>();
  private volatile boolean failing;
  private volatile boolean closed;

  /**
   * @param lifetime how long a connection is used before a new one replaces it
   */
  PsqlSession(Duration lifetime) {
    this.lifetime = lifetime;
  }

  String query(Psql psql, Deadline deadline, String... statements) {
    refusals.values().removeIf(refusal -> refusal.expiry().expired());
    RefusedLogin recent = refusals.get(psql.server());
    if (recent != null) {
      throw recent.reason();
    }
    Optional<String> answer =
        failing || closed ? Optional.empty() : queryOpenConnection(psql, deadline, statements);
    if (answer.isPresent()) {
      return answer.get();
    }
    try {
      String output = psql.runOnce(deadline, statements);
      failing = false;
      return output;
    } catch (DeviceException e) {
      failing = true;
      if (e instanceof ConfigurationException) {
        refusals.put(psql.server(), new RefusedLogin(e, Deadline.after(PAUSE_AFTER_REFUSAL)));
      }
      throw e;
    }
  }

  /** Ends the connection. The next query makes another. */
  void disconnect() {
    Connection last = open.getAndSet(null);
    if (last != null) {
      last.finished.complete(true);
    }
  }

  @Override
  public void close() {
    closed = true;
    disconnect();
  }

  private Optional<String> queryOpenConnection(Psql psql, Deadline deadline, String... statements) {
    if (!Deadlines.tryLock(inUse, BUSY_WAIT)) {
      return Optional.empty();
    }
    Optional<String> answer = Optional.empty();
    try {
      Connection current = open.get();
      if (current == null || !current.server.equals(psql.server()) || current.expiry.expired()) {
        disconnect();
        current = new Connection(psql.server(), psql.interactive(deadline), lifetime);
        open.set(current);
      }
      answer = current.query(deadline, statements);
      return answer;
    } finally {
      if (answer.isEmpty() || closed) {
        disconnect();
      }
      inUse.unlock();
    }
  }

  /** One psql process, which runs the statements that are written to its standard input. */
  private static final class Connection {
    private static final char END_OF_ANSWER = '\u001e';

    /** For a query that was sent just before the connection's lifetime ended. */
    private static final Duration LAST_ANSWER_TIME = Duration.ofSeconds(2);

    private final Conninfo server;
    private final Deadline expiry;
    private final CompletableFuture<Process> process = new CompletableFuture<>();
    private final CompletableFuture<Boolean> finished = new CompletableFuture<>();

    /** An empty value says that psql has exited. */
    private final BlockingQueue<Optional<String>> answers = new LinkedBlockingQueue<>();

    Connection(Conninfo server, ProcessBuilder command, Duration lifetime) {
      this.server = server;
      this.expiry = Deadline.after(lifetime);
      // It logs out even if nobody calls again, since a smart shutdown waits for every session.
      var unused =
          finished
              .completeOnTimeout(
                  true, lifetime.plus(LAST_ANSWER_TIME).toMillis(), TimeUnit.MILLISECONDS)
              .thenAcceptBoth(process, (ignored, psql) -> logOut(psql));
      // The kernel kills psql when the thread that started it ends (setpriv --pdeathsig), so it is
      // started by the thread that reads it.
      Thread reader = new Thread(() -> run(command), "psql-reader");
      reader.setDaemon(true);
      reader.start();
    }

    /** What the statements print. Empty if psql has exited, as it does at any error. */
    Optional<String> query(Deadline deadline, String... statements) {
      try {
        long nanos = deadline.remaining().toNanos();
        OutputStream in = process.get(nanos, TimeUnit.NANOSECONDS).getOutputStream();
        in.write(
            (String.join(";\n", statements) + ";\n\\echo -n '" + END_OF_ANSWER + "'\n")
                .getBytes(UTF_8));
        in.flush();
        Optional<String> answer =
            answers.poll(deadline.remaining().toNanos(), TimeUnit.NANOSECONDS);
        if (answer == null) {
          throw new TimeoutException();
        }
        return answer;
      } catch (IOException | ExecutionException exited) {
        return Optional.empty();
      } catch (TimeoutException e) {
        throw new NoAnswerException("no answer from PostgreSQL in time");
      } catch (InterruptedException e) {
        throw Deadlines.interrupted();
      }
    }

    /** An idle psql logs out at the end of its input, which leaves nothing in the server's log. */
    private static void logOut(Process psql) {
      try {
        psql.getOutputStream().close();
      } catch (IOException exitedAlready) {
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
          for (int next; (next = out.read()) >= 0 && answer.length() < Psql.MAX_OUTPUT_BYTES; ) {
            if (next == END_OF_ANSWER) {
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
}
