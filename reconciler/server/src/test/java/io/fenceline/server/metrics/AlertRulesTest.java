package io.fenceline.server.metrics;

import static org.assertj.core.api.Assertions.assertThat;

import io.fenceline.driver.FenceState;
import io.fenceline.driver.Outcome;
import io.fenceline.engine.store.Json;
import io.fenceline.model.command.Finding;
import io.fenceline.model.state.HistoryEntry;
import io.fenceline.model.state.Phase;
import io.fenceline.server.metrics.Promtool.Case;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import tools.jackson.databind.JsonNode;

/** The shipped rules, on the series of {@code alert-cases.txt}. */
class AlertRulesTest {
  @TempDir Path directory;

  @Test
  void eachCaseFiresItsAlertsAndNoOthers() throws Exception {
    Promtool.expect(directory, cases().toArray(Case[]::new));
  }

  @Test
  void everyAlertFiresInSomeCaseWithTheLabelsThatItsSummaryNames() throws IOException {
    List<String> fired = cases().stream().flatMap(each -> each.firing().stream()).toList();
    for (JsonNode alert : Promtool.alerts()) {
      String name = alert.path("alert").asString();
      List<String> labels =
          groups("\\$labels\\.(\\w+)", alert.at("/annotations/summary").asString()).toList();
      assertThat(fired)
          .filteredOn(each -> each.matches(name + "\\b.*"))
          .as(name)
          .isNotEmpty()
          .allMatch(each -> labels.stream().allMatch(label -> each.contains(label + "=")));
    }
  }

  @Test
  void everyAlertLinksToItsEntryInTheRunbook() throws IOException {
    String runbook = Files.readString(Promtool.ROOT.resolve("docs/reference/alerts.md"));
    List<String> names = new ArrayList<>();
    for (JsonNode alert : Promtool.alerts()) {
      String name = alert.path("alert").asString();
      names.add(name);
      assertThat(alert.at("/annotations/runbook").asString())
          .isEqualTo("docs/reference/alerts.md#" + name.toLowerCase(Locale.ROOT));
      assertThat(runbook.toLowerCase(Locale.ROOT))
          .contains(
              ("### " + name + "\n\n" + alert.at("/labels/severity").asString())
                  .toLowerCase(Locale.ROOT));
    }
    assertThat(groups("(?m)^### (\\w+)", runbook)).containsExactlyElementsOf(names);
  }

  @Test
  void everyQueryParsesAndNamesOnlyRealCodes() throws Exception {
    var rules =
        Promtool.expressions().stream()
            .distinct()
            .map(expression -> Map.of("record", "query", "expr", expression))
            .toList();
    Path file = directory.resolve("queries.json");
    Json.MAPPER.writeValue(file, Map.of("groups", List.of(Map.of("name", "all", "rules", rules))));
    Promtool.run("", "check", "rules", "--lint=none", file.toString());

    String all = String.join("\n", Promtool.expressions());
    assertValues(all, "code", Finding.Code.values());
    assertValues(all, "state", Phase.values());
    assertValues(all, "event", HistoryEntry.Event.values());
    assertValues(all, "result", Outcome.Kind.values(), FenceState.values());
  }

  private static void assertValues(String queries, String label, Enum<?>[]... known) {
    assertThat(
            groups("\\b" + label + "[!=~]+\"([^\"]*)\"", queries)
                .flatMap(Pattern.compile("\\|")::splitAsStream))
        .isNotEmpty()
        .isSubsetOf(Stream.of(known).flatMap(Stream::of).map(each -> each.name()).toList());
  }

  private static Stream<String> groups(String pattern, String text) {
    return Pattern.compile(pattern).matcher(text).results().map(found -> found.group(1));
  }

  private static List<Case> cases() throws IOException {
    Path file = Promtool.ROOT.resolve("reconciler/server/src/test/resources/alert-cases.txt");
    List<Case> cases = new ArrayList<>();
    for (String paragraph : Files.readString(file).split("\n\n", -1)) {
      List<String> lines = paragraph.lines().filter(line -> !line.startsWith("#")).toList();
      Map<String, String> series = new TreeMap<>();
      Case.add(series, "fenceline_quorum{node_name=\"dc1\"} 1", "dc1");
      Case.add(series, "fenceline_quorum{node_name=\"dc2\"} 1", "dc2");
      for (String line : lines) {
        String[] words = line.split(" ", 2);
        if (words[0].startsWith("dc")) {
          for (String node : words[0].split(",", -1)) {
            Case.add(series, "fenceline_" + words[1], node);
          }
        } else if (words[0].matches("\\d+m:?")) {
          cases.add(
              new Case(
                  lines.get(0) + ", " + words[0],
                  Map.copyOf(series),
                  Integer.parseInt(words[0].replaceAll("\\D", "")),
                  words[1].equals("none") ? List.of() : List.of(words[1].split(" ", -1))));
        } else {
          assertThat(line).as("only the first line is a name").isEqualTo(lines.get(0));
        }
      }
    }
    return cases;
  }
}
