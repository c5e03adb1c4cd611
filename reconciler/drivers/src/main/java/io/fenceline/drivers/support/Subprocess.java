package io.fenceline.drivers.support;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.fenceline.driver.ConfigurationException;
import io.fenceline.driver.Deadline;
import io.fenceline.driver.DeviceException;
import java.io.ByteArrayOutputStream;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Executor;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One run of a program: no shell, bounded output, and none of the node's environment beyond its
 * path, user, locale and time zone. At the deadline or an interrupt, the program is killed with all
 * that it started.
 */
public final class Subprocess {
  private static final Set<String> INHERITED_VARIABLES =
      Set.of("PATH", "HOME", "USER", "LOGNAME", "LANG", "LC_ALL", "TZ", "TMPDIR");
  private static final Optional<Path> SETSID = onPath("setsid").findFirst();
  private static final int DEFAULT_OUTPUT_BYTES = 64 * 1024;
  private static final int DAEMON_POLL_MILLIS = 5;

  private final String name;
  private final List<String> commandLine;
  private final Map<String, String> environment = new HashMap<>();
  private final List<String> secrets = new ArrayList<>();
  private String input = "";
  private int maxOutputBytes = DEFAULT_OUTPUT_BYTES;
  private ProcessBuilder.Redirect output = ProcessBuilder.Redirect.PIPE;
  private @Nullable BooleanSupplier daemonIsUp;

  /** The name stands for the run in messages; the words are the program's path and arguments. */
  public Subprocess(String name, List<String> commandLine) {
    this.name = name;
    this.commandLine = List.copyOf(commandLine);
  }

  /** Every program of this name in the absolute directories of {@code PATH}, in order. */
  public static Stream<Path> onPath(String program) {
    return Stream.of(System.getenv().getOrDefault("PATH", "").split(File.pathSeparator, -1))
        .map(directory -> Path.of(directory).resolve(program))
        .filter(file -> file.isAbsolute() && Files.isRegularFile(file) && Files.isExecutable(file));
  }

  /** The first program of this name on the {@code PATH}, which must have one. */
  public static Path require(String program) {
    return onPath(program)
        .findFirst()
        .orElseThrow(() -> new ConfigurationException(program + " is not on the node's PATH"));
  }

  public Subprocess env(String variable, String value) {
    if (value.indexOf('\0') >= 0) {
      throw new DeviceException("the value of " + variable + " has a NUL character in it");
    }
    environment.put(variable, value);
    return this;
  }

  /** A variable whose value is removed from whatever {@link Result} quotes. */
  public Subprocess secretEnv(String variable, String value) {
    secrets.add(value);
    return env(variable, value);
  }

  /** Further values to remove from whatever {@link Result} quotes. */
  public Subprocess masking(List<String> values) {
    secrets.addAll(values);
    return this;
  }

  /** Text for standard input, which is otherwise closed at once. */
  public Subprocess input(String text) {
    input = text;
    return this;
  }

  /** Sends standard output to a file. The node opens it, so the program needs no access to it. */
  public Subprocess outputTo(Path file) {
    output = ProcessBuilder.Redirect.to(file.toFile());
    return this;
  }

  /** How much of each output stream is kept. */
  public Subprocess maxOutputBytes(int bytes) {
    maxOutputBytes = bytes;
    return this;
  }

  /**
   * For a program such as pg_ctl, which starts a daemon. Only the program is ever killed, never
   * what it started. The run succeeds as soon as the daemon is up, without waiting for the program
   * to notice.
   */
  public Subprocess startsDaemon(BooleanSupplier isUp) {
    daemonIsUp = isUp;
    return this;
  }

  /**
   * Runs it to its end.
   *
   * @throws NoAnswerException if it was killed, or there was no time to start it
   * @throws DeviceException if it could not be started
   */
  public Result run(Deadline deadline) {
    long allowedMillis = deadline.remaining().toMillis();
    if (deadline.expired() || Thread.currentThread().isInterrupted()) {
      throw new NoAnswerException("no time was left to run " + name);
    }
    Process process = start();
    OutputCapture out = OutputCapture.of(process.getInputStream(), maxOutputBytes);
    OutputCapture err = OutputCapture.of(process.getErrorStream(), maxOutputBytes);
    try {
      writeInput(process);
      while (daemonIsUp != null
          && !deadline.expired()
          && !process.waitFor(DAEMON_POLL_MILLIS, TimeUnit.MILLISECONDS)) {
        if (daemonIsUp.getAsBoolean()) {
          kill(process);
          // Wait for the program to exit. Until then the daemon is a descendant of the node, and
          // would be killed with the node's process tree.
          process.waitFor(deadline.remaining().toNanos(), TimeUnit.NANOSECONDS);
          return new Result(name, 0, "", "", false, List.of());
        }
      }
      if (!process.waitFor(deadline.remaining().toNanos(), TimeUnit.NANOSECONDS)) {
        kill(process);
        throw new NoAnswerException(
            name + " did not finish in " + allowedMillis + " ms and was killed");
      }
      return new Result(
          name,
          process.exitValue(),
          out.finish(secrets),
          err.finish(secrets),
          out.truncated(),
          List.copyOf(secrets));
    } catch (InterruptedException e) {
      kill(process);
      throw Deadlines.interrupted();
    } finally {
      out.abandon();
      err.abandon();
    }
  }

  private Process start() {
    commandLine.forEach(word -> requireEncodable("an argument", word));
    environment.forEach((variable, value) -> requireEncodable("the value of " + variable, value));
    // In a session of its own, descendants can be found and killed even after their parents have
    // exited.
    List<String> line =
        Stream.concat(SETSID.map(Path::toString).stream(), commandLine.stream()).toList();
    ProcessBuilder builder =
        new ProcessBuilder(line).directory(new File("/")).redirectOutput(output);
    ProcessText.restoreCallersLocale(builder.environment());
    builder.environment().keySet().retainAll(INHERITED_VARIABLES);
    builder.environment().putAll(environment);
    try {
      return builder.start();
    } catch (IOException e) {
      throw new DeviceException("cannot start " + name + ": " + DeviceText.messageOf(e));
    }
  }

  /**
   * Refuses text that Java's locale would garble. A garbled secret would not be masked in the
   * program's output.
   */
  private void requireEncodable(String what, String text) {
    Optional<String> fault = ProcessText.whyNotSent(text);
    if (fault.isPresent()) {
      throw new ConfigurationException("cannot start " + name + ": " + what + " " + fault.get());
    }
  }

  private void writeInput(Process process) {
    Runnable write =
        () -> {
          try (OutputStream in = process.getOutputStream()) {
            in.write(input.getBytes(UTF_8));
          } catch (IOException stoppedReading) {
            // Its exit status says whether that mattered.
          }
        };
    if (input.isEmpty()) {
      write.run();
    } else {
      OutputCapture.THREADS.execute(write);
    }
  }

  private void kill(Process process) {
    List<ProcessHandle> descendants = List.of();
    if (daemonIsUp == null && SETSID.isPresent()) {
      ProcessSessions.kill(process.pid());
    } else if (daemonIsUp == null) {
      descendants = process.descendants().toList();
    }
    process.toHandle().destroyForcibly();
    descendants.forEach(ProcessHandle::destroyForcibly);
  }

  /**
   * How a run ended.
   *
   * @param truncated whether standard output went past its limit
   */
  public record Result(
      String name, int exit, String out, String err, boolean truncated, List<String> secrets) {
    /** Any part of the output, made safe to show. */
    public String quote(String text) {
      return DeviceText.quote(text, secrets);
    }

    /** The exit status and the end of the program's output. */
    public String summary() {
      String said = quote(err.isBlank() ? out : err);
      return name + " exited " + exit + (said.isEmpty() ? "" : ": " + said);
    }

    /** Standard output, if the program succeeded. */
    public String orThrow() {
      if (exit != 0) {
        throw new DeviceException(summary());
      }
      return out;
    }

    @Override
    public String toString() {
      return summary();
    }
  }

  /**
   * Drains one output stream of a program and keeps its beginning. It never blocks in a read: a
   * daemon that the program left behind may hold the pipe open for ever.
   */
  private static final class OutputCapture {
    /** A running program uses up to three threads, and the engine limits the number of programs. */
    static final Executor THREADS =
        Executors.newCachedThreadPool(
            task -> {
              Thread thread = new Thread(task, "fenceline-program-io");
              thread.setDaemon(true);
              return thread;
            });

    private static final long IDLE_NANOS = TimeUnit.MILLISECONDS.toNanos(2);

    /** Hundreds of hung programs, each looked at every 2 ms, would take a whole core. */
    private static final long LONGEST_IDLE_NANOS = TimeUnit.MILLISECONDS.toNanos(500);

    private final ByteArrayOutputStream kept = new ByteArrayOutputStream();
    private final CountDownLatch drained = new CountDownLatch(1);
    private final int maxBytes;
    private volatile @Nullable Thread drainer;
    private volatile boolean exited;
    private volatile boolean truncated;

    private OutputCapture(int maxBytes) {
      this.maxBytes = maxBytes;
    }

    static OutputCapture of(InputStream stream, int maxBytes) {
      OutputCapture capture = new OutputCapture(maxBytes);
      THREADS.execute(() -> capture.drain(stream));
      return capture;
    }

    /**
     * The output, once the program has exited. If it was truncated, its end is dropped, since that
     * could be the first part of a secret, which masking would miss.
     */
    String finish(List<String> secrets) throws InterruptedException {
      exited = true;
      LockSupport.unpark(drainer);
      drained.await();
      String text = kept.toString(UTF_8);
      int unsafe = truncated ? secrets.stream().mapToInt(String::length).max().orElse(0) : 0;
      return text.substring(0, Math.max(0, text.length() - unsafe));
    }

    void abandon() {
      exited = true;
      LockSupport.unpark(drainer);
    }

    boolean truncated() {
      return truncated;
    }

    private void drain(InputStream stream) {
      drainer = Thread.currentThread();
      try (stream) {
        long idleNanos = IDLE_NANOS;
        for (boolean last = false; !last; ) {
          last = exited;
          byte[] bytes = stream.readNBytes(stream.available());
          int room = maxBytes - kept.size();
          kept.write(bytes, 0, Math.min(room, bytes.length));
          if (bytes.length > room) {
            truncated = true;
          } else if (bytes.length == 0 && !last) {
            LockSupport.parkNanos(idleNanos);
          }
          idleNanos = bytes.length == 0 ? Math.min(2 * idleNanos, LONGEST_IDLE_NANOS) : IDLE_NANOS;
        }
      } catch (IOException e) {
        truncated = true;
      } finally {
        drained.countDown();
      }
    }
  }
}
