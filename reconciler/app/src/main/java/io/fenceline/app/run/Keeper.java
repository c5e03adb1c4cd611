package io.fenceline.app.run;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.fenceline.app.support.Failure;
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
 * The process that stops a workload. It is a process of its own, so that it still does when this
 * one is killed or frozen. Its script, {@code keeper.bash}, describes the orders.
 */
final class Keeper {
  /** Lets a supervisor that is alive act first, and say why. */
  private static final Duration SLACK = Duration.ofSeconds(1);

  /** A little more than the script spends on processes that outlive KILL. */
  private static final Duration LAST_WAIT = Duration.ofSeconds(12);

  private final Process process;
  private final Duration usualStop;

  /** Swallows errors: a keeper that has gone is noticed by its exit. */
  private final PrintStream orders;

  /** The mark is the {@code NAME=VALUE} that the workload has in its environment. */
  Keeper(String mark, Timings timings) {
    usualStop = timings.killAfter().plus(SLACK.multipliedBy(2));
    try (InputStream script =
        Objects.requireNonNull(Keeper.class.getResourceAsStream("keeper.bash"))) {
      ProcessBuilder builder =
          new ProcessBuilder(
                  "setsid",
                  "bash",
                  "-c",
                  new String(script.readAllBytes(), UTF_8),
                  "fenceline-keeper",
                  mark,
                  seconds(timings.grace().plus(SLACK)),
                  String.valueOf(timings.killAfter().toMillis()))
              .redirectError(ProcessBuilder.Redirect.INHERIT);
      builder.environment().keySet().retainAll(List.of("PATH"));
      process = builder.start();
      if (process.getInputStream().read() < 0) {
        throw new Failure("cannot watch over the command: that needs Linux and bash 4.4 or later");
      }
    } catch (IOException e) {
      throw Failure.of("cannot watch over the command, which needs util-linux's setsid", e);
    }
    orders = new PrintStream(process.getOutputStream(), true, UTF_8);
  }

  void watch(long pid) {
    orders.println("watch " + pid);
  }

  /** Lets the workload run for this much longer. */
  void allow(Duration time) {
    orders.println("allow " + seconds(time.plus(SLACK)));
  }

  void signal(String name) {
    orders.println("signal " + name);
  }

  CompletableFuture<Process> onExit() {
    return process.onExit();
  }

  /**
   * Stops the workload, and returns whether this keeper saw the last of it go.
   *
   * @param whenLate run if the keeper is frozen, or hangs on reading some process's environment
   */
  boolean stop(Runnable whenLate) {
    orders.close();
    if (!endsWithin(usualStop)) {
      whenLate.run();
      if (!endsWithin(LAST_WAIT)) {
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
