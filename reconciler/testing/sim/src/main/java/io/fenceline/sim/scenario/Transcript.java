package io.fenceline.sim.scenario;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.List;

/** A scenario's steps and comments, with what each step printed. */
public final class Transcript {
  private Transcript() {}

  public static boolean beginsScenario(String line) {
    return line.startsWith("> start") || line.startsWith("> before-adoption");
  }

  /** Keeps the steps, comments and blank lines, and prints everything else afresh. */
  public static List<String> replay(List<String> written) {
    List<String> lines = new ArrayList<>();
    Scenario scenario = null;
    for (String line : written) {
      if (line.isEmpty() || line.startsWith("#") || line.startsWith(">")) {
        lines.add(line);
      }
      if (beginsScenario(line)) {
        scenario = new Scenario(line.substring(1));
      } else if (line.startsWith(">")) {
        lines.addAll(
            requireNonNull(scenario, "a scenario begins with start").play(line.substring(1)));
      }
    }
    return lines;
  }
}
