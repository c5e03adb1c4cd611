package io.fenceline.server.metrics;

import io.prometheus.metrics.model.snapshots.GaugeSnapshot;
import io.prometheus.metrics.model.snapshots.Labels;
import io.prometheus.metrics.model.snapshots.MetricSnapshot;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * Collects the gauge values of one scrape. They are not registered, so a plan that is removed
 * leaves no series behind.
 */
final class GaugeSet {
  private final Map<String, GaugeSnapshot.Builder> families = new LinkedHashMap<>();

  /** The series of one name. Labels are given as name, value, name, value. */
  record Family(GaugeSnapshot.Builder series) {
    void set(double value, String... labels) {
      series.dataPoint(
          GaugeSnapshot.GaugeDataPointSnapshot.builder()
              .value(value)
              .labels(Labels.of(labels))
              .build());
    }

    void flag(boolean value, String... labels) {
      set(value ? 1 : 0, labels);
    }

    void seconds(Duration value, String... labels) {
      set(Math.max(0, value.toMillis()) / 1000.0, labels);
    }
  }

  Family family(String name, String help) {
    return new Family(
        families.computeIfAbsent(
            name, key -> GaugeSnapshot.builder().name("fenceline_" + name).help(help)));
  }

  List<MetricSnapshot> snapshots() {
    return families.values().stream().<MetricSnapshot>map(GaugeSnapshot.Builder::build).toList();
  }
}
