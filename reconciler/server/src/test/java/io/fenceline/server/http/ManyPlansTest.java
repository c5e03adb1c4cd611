package io.fenceline.server.http;

import static java.util.stream.Collectors.toMap;
import static org.assertj.core.api.Assertions.assertThat;

import io.fenceline.model.command.OperationId;
import io.fenceline.model.plan.Generation;
import io.fenceline.model.state.HistoryEntry;
import io.fenceline.model.state.HistoryEntry.Event;
import io.fenceline.model.state.Tick;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import tools.jackson.databind.JsonNode;

/** The routes that select among plans, and page through them. */
class ManyPlansTest extends ApiFixture {
  private static final String PLANS = "/api/v1/availability-plans";
  private static final String REPORT = "/api/v1/report";

  @Test
  void aSelectorFiltersBeforeThePageIsCut() {
    havePlans(30);

    List<JsonNode> pages = pages(PLANS + "?limit=5&selector=shard%3D1");

    assertThat(pages).hasSize(2);
    assertThat(names(pages))
        .isEqualTo(IntStream.range(0, 10).mapToObj(n -> name(3 * n + 1)).toList());
    assertThat(pages).noneMatch(page -> page.has("no_match"));
  }

  @Test
  void aSelectorThatMatchesNothingIsToldWhatThereIs() {
    havePlans(30);
    String expected = "no plan matches shard=7; the labels in use are shard=0|1|2";

    assertThat(json(get(PLANS + "?selector=shard%3D7")).path("no_match").asString())
        .isEqualTo(expected);
    assertThat(problem(get(REPORT + "?selector=shard%3D7"), 404).path("detail").asString())
        .isEqualTo(expected);
  }

  @Test
  void anOperationIsFoundInEachOfTenThousandPlans() {
    havePlans(10_000);
    node.newestFirst =
        List.of(entry(3, Event.COMPLETED), entry(2, Event.STARTED), entry(1, Event.CREATED));

    List<JsonNode> pages = pages(REPORT + "?operation=one");

    assertThat(names(pages)).isEqualTo(node.plans);
    assertThat(pages.stream().mapToInt(page -> page.path("plans_searched").asInt()).sum())
        .isEqualTo(10_000);
    assertThat(pages).hasSizeLessThan(100);
  }

  @Test
  void aLongHistoryIsReadToItsStartAndAnUnreadableOneIsNamed() {
    havePlans(2);
    node.unreadable = name(0);
    List<HistoryEntry> history = new ArrayList<>();
    IntStream.range(0, 450).forEach(n -> history.add(entry(500 - n, Event.PROGRESS)));
    history.addAll(List.of(entry(2, Event.STARTED), entry(1, Event.CREATED)));
    node.newestFirst = history;

    JsonNode items = json(get(REPORT + "?operation=one")).path("items");

    assertThat(items.at("/0/gaps/0/kind").asString()).isEqualTo("UNREADABLE");
    assertThat(items.at("/0/gaps/0/message").asString()).endsWith(": no answer");
    assertThat(items.at("/1/gaps")).isEmpty();
    assertThat(items.at("/1/operations/0/outcome").asString()).isEqualTo("UNFINISHED");
  }

  @ParameterizedTest
  @CsvSource({
    "/api/v1/availability-plans?selector=a%3Db%3Dc, selector",
    "/api/v1/report?since=2027-01-31T03:00, since",
    "/api/v1/report?since=2027-01-31T03:00Z&until=2027-01-30T03:00Z, until",
    "/api/v1/report?tag=a%20b, tag",
    "/api/v1/report?limit=0, limit"
  })
  void aBadParameterIsNamed(String path, String field) {
    assertThat(problem(get(path), 400).path("field").asString()).isEqualTo(field);
  }

  @Test
  void aTagMustBeAName() {
    assertThat(problem(post(PLAN + "/pause", "{\"tag\":\"a b\"}"), 422).path("field").asString())
        .isEqualTo("tag");
    assertThat(node.submitted).isEmpty();
  }

  private void havePlans(int count) {
    node.plans = IntStream.range(0, count).mapToObj(ManyPlansTest::name).toList();
    node.labels =
        IntStream.range(0, count)
            .boxed()
            .collect(toMap(ManyPlansTest::name, n -> Map.of("shard", String.valueOf(n % 3))));
  }

  private static String name(int number) {
    return "db-%05d".formatted(number);
  }

  private List<JsonNode> pages(String path) {
    List<JsonNode> pages = new ArrayList<>(List.of(json(get(path))));
    while (pages.get(pages.size() - 1).path("next").isString()) {
      pages.add(json(get(path + "&cursor=" + pages.get(pages.size() - 1).path("next").asString())));
    }
    return pages;
  }

  private static List<String> names(List<JsonNode> pages) {
    return pages.stream()
        .flatMap(page -> page.path("items").valueStream())
        .map(item -> item.path("plan").asString())
        .toList();
  }

  private static HistoryEntry entry(long tick, Event event) {
    OperationId id = event == Event.CREATED ? null : new OperationId("one");
    return new HistoryEntry(
        new Tick(tick),
        Instant.EPOCH,
        event,
        "",
        null,
        "",
        "",
        id,
        "",
        "",
        Generation.NONE,
        List.of(),
        null,
        null,
        null);
  }
}
