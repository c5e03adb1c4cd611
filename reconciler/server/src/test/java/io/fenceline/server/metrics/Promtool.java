package io.fenceline.server.metrics;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.fenceline.engine.store.Json;
import io.fenceline.testkit.Services;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;
import tools.jackson.dataformat.yaml.YAMLMapper;

/** Prometheus's own tool, on the rules and the dashboard that the chart ships. */
public final class Promtool {
  static final Path ROOT = Path.of(System.getProperty("fenceline.root"));
  static final Path RULES = ROOT.resolve("charts/fenceline/files/alerts.yaml");
  private static final Path DASHBOARD = ROOT.resolve("charts/fenceline/files/dashboard.json");
  private static final String FIRING =
      "sum without (alertstate, severity) (ALERTS{alertstate='firing'})";

  private Promtool() {}

  /**
   * Series, and every alert that must fire on them after some minutes.
   *
   * @param series each with a value that stands, or with promtool's notation in steps of a minute
   * @param firing as {@code Name{label="value"}}
   */
  public record Case(String name, Map<String, String> series, int minutes, List<String> firing) {
    /** As if each node, one for each scrape, went on saying the same. */
    public static Case scraped(String name, List<String> scrapes, int minutes, String... firing) {
      Map<String, String> series = new TreeMap<>();
      for (int i = 0; i < scrapes.size(); i++) {
        add(series, scrapes.get(i), "node-" + i);
      }
      return new Case(name, series, minutes, List.of(firing));
    }

    /** Takes lines of Prometheus's text format. */
    static void add(Map<String, String> series, String lines, String instance) {
      for (String line : lines.lines().filter(each -> each.startsWith("fenceline_")).toList()) {
        int end = line.contains("}") ? line.lastIndexOf('}') + 1 : line.indexOf(' ');
        String name = line.substring(0, end);
        series.put(
            (name.contains("{") ? name : name + "{}")
                .replaceFirst("\\{", "{instance=\"" + instance + "\","),
            line.substring(end).strip());
      }
    }

    private Map<String, Object> asTest() {
      var input =
          series.entrySet().stream()
              .map(each -> Map.of("series", each.getKey(), "values", steps(each.getValue())))
              .toList();
      var expected =
          firing.stream()
              .map(alert -> alert.replaceFirst("(\\w+)\\{?([^}]*)}?", "{alertname=\"$1\",$2}"))
              .map(labels -> Map.of("labels", labels, "value", 1))
              .toList();
      return Map.of(
          "name",
          name,
          "interval",
          "1m",
          "input_series",
          input,
          "promql_expr_test",
          List.of(Map.of("expr", FIRING, "eval_time", minutes + "m", "exp_samples", expected)));
    }

    private String steps(String value) {
      return value.contains("x") ? value : value + "+0x" + minutes;
    }
  }

  public static void expect(Path scratch, Case... cases) throws IOException, InterruptedException {
    Path file = scratch.resolve("rules-test.json");
    Files.writeString(
        file,
        Json.MAPPER.writeValueAsString(
            Map.of(
                "rule_files",
                List.of(RULES.toString()),
                "evaluation_interval",
                "30s",
                "tests",
                Stream.of(cases).map(Case::asTest).toList())));
    run("", "test", "rules", file.toString());
  }

  /** It must succeed. */
  public static void run(String input, String... args) throws IOException, InterruptedException {
    List<String> command = new ArrayList<>(List.of(args));
    command.add(0, Services.program("promtool", "prometheus").toString());
    Process process = new ProcessBuilder(command).redirectErrorStream(true).start();
    try (OutputStream in = process.getOutputStream()) {
      in.write(input.getBytes(UTF_8));
    }
    String said = new String(process.getInputStream().readAllBytes(), UTF_8);
    assertThat(process.waitFor()).as(said).isZero();
  }

  static List<JsonNode> alerts() {
    return new YAMLMapper().readTree(RULES).findParents("alert");
  }

  /** Those of the alerts and of the dashboard's panels. */
  public static List<String> expressions() {
    return Stream.concat(
            alerts().stream().map(alert -> alert.path("expr").asString()),
            Json.MAPPER.readTree(DASHBOARD).findValuesAsString("expr").stream())
        .map(expression -> expression.replace("$__rate_interval", "1m"))
        .toList();
  }
}
