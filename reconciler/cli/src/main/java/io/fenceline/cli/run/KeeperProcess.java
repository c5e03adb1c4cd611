package io.fenceline.cli.run;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.fenceline.support.UserException;
import java.io.IOException;
import java.io.InputStream;
import java.io.PrintStream;
import java.math.BigDecimal;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;

/**
 * A helper process that stops the supervised command when its lease is no longer renewed. It is
 * separate from the JVM so that it still acts if the JVM is killed or frozen. Its script, {@code
 * keeper.bash}, describes the commands that it reads.
 */
final class KeeperProcess {
  /**
   * The keeper waits this much longer than the supervisor, which can then act first and log why.
   */
  private static final Duration MARGIN = Duration.ofSeconds(1);

  /** A little more than the script spends on processes that outlive KILL. */
  private static final Duration KILL_TIMEOUT = Duration.ofSeconds(12);

  private final Process process;
  private final Duration normalStopTime;

  /** A PrintStream ignores write errors. A keeper that has died is noticed by its exit. */
  private final PrintStream commands;

  /** The mark is the {@code NAME=VALUE} that the workload has in its environment. */
  KeeperProcess(String mark, SupervisorTimings timings) {
    normalStopTime = timings.killAfter().plus(MARGIN.multipliedBy(2));
    try (InputStream script =
        Objects.requireNonNull(KeeperProcess.class.getResourceAsStream("keeper.bash"))) {
      ProcessBuilder builder =
          new ProcessBuilder(
                  "setsid",
                  "bash",
                  "-c",
                  new String(script.readAllBytes(), UTF_8),
                  "fenceline-keeper",
                  mark,
                  seconds(timings.grace().plus(MARGIN)),
                  String.valueOf(timings.killAfter().toMillis()))
              .redirectError(ProcessBuilder.Redirect.INHERIT);
      builder.environment().keySet().retainAll(List.of("PATH"));
      process = builder.start();
      if (process.getInputStream().read() < 0) {
        throw new UserException(
            "cannot supervise the command: that needs Linux and bash 4.4 or later");
      }
    } catch (IOException e) {
      throw UserException.of("cannot supervise the command, which needs util-linux's setsid", e);
    }
    commands = new PrintStream(process.getOutputStream(), true, UTF_8);
  }

  void watch(long pid) {
    commands.println("watch " + pid);
  }

  /** Lets the workload run for this much longer. */
  void allow(Duration time) {
    commands.println("allow " + seconds(time.plus(MARGIN)));
  }

  void signal(String name) {
    commands.println("signal " + name);
  }

  CompletableFuture<Process> onExit() {
    return process.onExit();
  }

  /**
   * Stops the workload, and returns whether this keeper saw all of its processes end.
   *
   * @param whenLate run if the keeper is frozen, or hangs on reading some process's environment
   */
  boolean stop(Runnable whenLate) {
    commands.close();
    if (!endsWithin(normalStopTime)) {
      whenLate.run();
      if (!endsWithin(KILL_TIMEOUT)) {
        process.destroyForcibly();
        return false;
      }
    }
    return process.exitValue() == 0;
  }

  private boolean endsWithin(Duration time) {
    return onExit()
        .thenApply(ended -> true)
        .completeOnTimeout(false, time.toMillis(), TimeUnit.MILLISECONDS)
        .join();
  }

  private static String seconds(Duration time) {
    return BigDecimal.valueOf(time.toMillis(), 3).toPlainString();
  }
}
