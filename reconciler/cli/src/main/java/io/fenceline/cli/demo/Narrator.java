package io.fenceline.cli.demo;

import static java.util.stream.Collectors.joining;

import io.fenceline.cli.view.Exit;
import io.fenceline.cli.view.Screen;
import io.fenceline.driver.Deadline;
import io.fenceline.support.UserException;
import java.time.Duration;
import java.util.Map;
import java.util.function.BooleanSupplier;
import java.util.stream.Stream;

/** Prints the demo's chapters, runs its commands, and waits for the events that it describes. */
final class Narrator {
  private static final Duration WAIT_TIMEOUT = Duration.ofMinutes(2);
  private static final Duration POLL = Duration.ofMillis(50);

  private final Screen screen;
  private final Demo.Shell shell;
  private final Duration pause;
  private final Map<String, String> environment;
  private int chapters;

  Narrator(Screen screen, Demo.Shell shell, Duration pause, Map<String, String> environment) {
    this.screen = screen;
    this.shell = shell;
    this.pause = pause;
    this.environment = environment;
  }

  void chapter(String title, String text) {
    if (chapters > 0) {
      sleep(pause);
    }
    screen.line("");
    screen.line("== " + ++chapters + ". " + title + " ==");
    text.lines().forEach(screen::line);
  }

  void say(String line) {
    screen.line(line);
  }

  /** Runs a real command, which must end as the story says. */
  void runCommand(Exit expected, String... args) {
    String typed =
        Stream.of(args)
            .map(arg -> arg.contains(" ") ? "\"" + arg + "\"" : arg)
            .collect(joining(" ", "fenceline ", ""));
    screen.line("");
    screen.line("$ " + typed);
    int exit = shell.run(environment, args);
    if (exit != expected.code()) {
      throw new UserException(typed + " exited with " + exit + ", and not " + expected.code());
    }
  }

  void await(String what, BooleanSupplier happened) {
    Deadline deadline = Deadline.after(WAIT_TIMEOUT);
    while (!happened.getAsBoolean()) {
      if (deadline.expired()) {
        throw new UserException("gave up waiting for " + what + "; with --dir, node.log is kept");
      }
      sleep(POLL);
    }
  }

  private static void sleep(Duration length) {
    try {
      Thread.sleep(length.toMillis());
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new UserException("interrupted");
    }
  }
}
