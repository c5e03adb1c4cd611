package io.fenceline.drivers.systemd;

import io.fenceline.driver.ConfigurationException;
import io.fenceline.driver.Deadline;
import io.fenceline.drivers.support.NoAnswerException;
import io.fenceline.drivers.support.Subprocess;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.regex.Pattern;

/** One run of systemctl for each request. */
final class Systemctl {
  private static final Pattern UNREACHABLE =
      Pattern.compile(
          "Failed to (connect to|get D-Bus)|Connection (timed out|reset)|not been booted");

  private final Supplier<Optional<Path>> program;

  Systemctl(Supplier<Optional<Path>> program) {
    this.program = program;
  }

  Path path() {
    return program
        .get()
        .orElseThrow(() -> new ConfigurationException("systemctl is not on the node's PATH"));
  }

  /**
   * The request is a verb and its options.
   *
   * @throws NoAnswerException if the manager was not reached
   */
  Subprocess.Result run(String request, List<String> units, Deadline deadline) {
    List<String> words = new ArrayList<>(List.of(path().toString(), "--no-ask-password"));
    words.addAll(List.of(request.split(" ", -1)));
    words.add("--");
    words.addAll(units);
    Subprocess.Result result =
        new Subprocess("systemctl " + words.get(2), words).env("LC_ALL", "C").run(deadline);
    if (result.exit() != 0 && UNREACHABLE.matcher(result.err()).find()) {
      throw new NoAnswerException(result.summary());
    }
    return result;
  }

  Subprocess.Result reload(Deadline deadline) {
    return run("daemon-reload", List.of(), deadline);
  }
}
