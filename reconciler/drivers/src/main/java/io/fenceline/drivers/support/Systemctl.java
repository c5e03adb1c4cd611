package io.fenceline.drivers.support;

import io.fenceline.driver.ConfigurationException;
import io.fenceline.driver.Deadline;
import io.fenceline.driver.DeviceException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** One run of systemctl for each request. */
public final class Systemctl {
  private static final Pattern UNREACHABLE =
      Pattern.compile(
          "Failed to (connect to|get D-Bus)|Connection (timed out|reset)|not been booted");

  private static final Pattern DENIAL =
      Pattern.compile("(Access|Permission) denied|authentication required");

  private final Supplier<Optional<Path>> program;

  public Systemctl(Supplier<Optional<Path>> program) {
    this.program = program;
  }

  public static Systemctl onPath() {
    return new Systemctl(() -> Subprocess.onPath("systemctl").findFirst());
  }

  /** Whether systemd refused a request because the node is not root. */
  public static boolean isDenied(Subprocess.Result result) {
    return result.exit() != 0 && DENIAL.matcher(result.err()).find();
  }

  public Path path() {
    return program
        .get()
        .orElseThrow(() -> new ConfigurationException("systemctl is not on the node's PATH"));
  }

  /**
   * The request is a verb and its options.
   *
   * @throws NoAnswerException if the manager was not reached
   */
  public Subprocess.Result run(String request, List<String> units, Deadline deadline) {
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

  public Subprocess.Result reload(Deadline deadline) {
    return run("daemon-reload", List.of(), deadline);
  }

  /** What the manager has in memory of one unit, which may lag behind the unit's files. */
  public record SystemdUnit(String name, Map<String, String> properties) {
    private static final String SHOW =
        "show --property=Id,LoadState,ActiveState,SubState,Job,Type,TriggeredBy,ConsistsOf,"
            + "UpheldBy,FragmentPath,DropInPaths,ConditionResult,ConditionTimestampMonotonic,MainPID,User";

    public static SystemdUnit show(String name, Systemctl systemctl, Deadline deadline) {
      Map<String, String> properties = new HashMap<>();
      Subprocess.Result shown = systemctl.run(SHOW, List.of(name), deadline);
      if (isDenied(shown)) {
        throw new ConfigurationException(shown.summary() + ": run the node as root");
      }
      shown
          .orThrow()
          .lines()
          .map(line -> line.split("=", 2))
          .filter(pair -> pair.length == 2)
          .forEach(pair -> properties.put(pair[0], pair[1]));
      if (!properties.keySet().containsAll(Set.of("Id", "LoadState", "ActiveState"))) {
        throw new DeviceException("systemctl show printed no state for " + name);
      }
      return new SystemdUnit(name, properties);
    }

    public String get(String property) {
      return properties.getOrDefault(property, "");
    }

    /** A property that lists units. systemctl quotes a name that has a backslash in it. */
    public List<String> units(String property) {
      return Stream.of(get(property).split(" ", -1))
          .map(word -> word.startsWith("\"") ? word.replace("\"", "").replace("\\\\", "\\") : word)
          .filter(word -> !word.isEmpty())
          .toList();
    }

    public boolean isDown() {
      return Set.of("inactive", "failed").contains(get("ActiveState"));
    }

    /** A service that waits for its Restart= is activating. */
    public boolean isUp() {
      return Set.of("active", "activating", "deactivating", "reloading", "refreshing")
          .contains(get("ActiveState"));
    }

    /** Whether a start is queued or running. A service that waits for its Restart= has exited. */
    public boolean isStarting() {
      return !get("SubState").startsWith("auto-restart")
          && (hasJob() || get("ActiveState").equals("activating"));
    }

    /** Zero if it has no main process. */
    public long mainPid() {
      return get("MainPID").matches("\\d{1,10}") ? Long.parseLong(get("MainPID")) : 0;
    }

    public boolean hasFailed() {
      return get("ActiveState").equals("failed");
    }

    /** Whether its last start was skipped for a condition. One that was never tried has no time. */
    public boolean wasSkipped() {
      return isDown()
          && get("ConditionResult").equals("no")
          && !get("ConditionTimestampMonotonic").equals("0");
    }

    public boolean hasJob() {
      return !Set.of("", "0").contains(get("Job"));
    }

    public boolean isMasked() {
      return get("LoadState").equals("masked");
    }

    public String state() {
      return name + " is " + get("ActiveState") + " (" + get("SubState") + ")";
    }
  }
}
