package io.fenceline.sim.scenario;

import io.fenceline.model.plan.SiteName;
import java.time.Duration;
import java.util.List;
import java.util.Optional;

/** The words of one step: a verb, then names, flags and {@code key=value} pairs. */
record StepWords(List<String> all) {
  static StepWords of(String line) {
    return new StepWords(List.of(line.strip().split(" +", -1)));
  }

  String verb() {
    return all.get(0);
  }

  List<String> rest() {
    return all.subList(1, all.size());
  }

  String at(int index) {
    return all.get(index);
  }

  SiteName site() {
    return new SiteName(at(1));
  }

  boolean has(String flag) {
    return rest().contains(flag);
  }

  Optional<String> value(String key) {
    return rest().stream()
        .filter(word -> word.startsWith(key + "="))
        .findFirst()
        .map(word -> word.substring(key.length() + 1));
  }

  Optional<Duration> seconds(String key) {
    return value(key).map(StepWords::parseSeconds);
  }

  static Duration parseSeconds(String text) {
    return Duration.ofMillis(Math.round(Double.parseDouble(text) * 1000));
  }
}
