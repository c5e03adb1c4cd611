package io.fenceline.drivers.fenceagent;

import io.fenceline.driver.ConfigurationException;
import io.fenceline.driver.Description.FixedWait;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/**
 * Adds up the options that make an agent sleep during a fence. Its time-outs do not count, since a
 * device that answers ends them early.
 */
final class AgentWaits {
  private static final List<String> SLEEPS =
      List.of("delay", "power_wait", "stonith_status_sleep", "random_sleep_range");

  private AgentWaits() {}

  static Optional<FixedWait> of(FenceAgent agent, AgentOptions options) {
    List<String> sleeps = new ArrayList<>(SLEEPS);
    if (agent.isVirsh()) {
      // It sleeps for this itself, and then again in the agents' library.
      sleeps.add("power_wait");
    } else if (agent.name().equals("fence_alom")) {
      sleeps.add("power_timeout");
    }
    sleeps.removeIf(name -> seconds(options, name) == 0);
    long total = sleeps.stream().mapToLong(name -> seconds(options, name)).sum();
    // The library adds a second to any delay.
    Duration length = Duration.ofSeconds(total + (sleeps.contains("delay") ? 1 : 0));
    List<String> settings =
        sleeps.stream()
            .distinct()
            .map(name -> "with.options." + options.spellings().get(name))
            .toList();
    return sleeps.isEmpty()
        ? Optional.empty()
        : Optional.of(new FixedWait(length, String.join(" and ", settings)));
  }

  private static long seconds(AgentOptions options, String name) {
    String spelling = options.spellings().get(name);
    String value =
        spelling == null ? "0" : String.valueOf(options.written().values().get(spelling));
    if (!value.matches("\\d{1,9}")) {
      throw new ConfigurationException(
          "the option " + spelling + " must be a whole number of seconds");
    }
    return Long.parseLong(value);
  }
}
