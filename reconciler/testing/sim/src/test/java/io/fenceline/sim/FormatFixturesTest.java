package io.fenceline.sim;

import static org.assertj.core.api.Assertions.assertThat;

import io.fenceline.engine.port.Store;
import io.fenceline.engine.store.Json;
import io.fenceline.engine.store.RecordCodec;
import io.fenceline.engine.store.StoreKeys;
import io.fenceline.sim.campaign.SeedRun;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import tools.jackson.databind.JsonNode;

/**
 * Writes the fixture of the present format, from what nodes store under random faults. It runs only
 * when asked.
 */
@EnabledIfSystemProperty(named = "fixtures", matches = "write")
class FormatFixturesTest {
  private static final Path FORMATS =
      Path.of("..", "..", "engine", "src", "test", "resources", "formats");
  private static final int SEEDS = 100;
  private static final String ONLY_IN_FORMAT_1 = "live/(exam|survey)(s|-results)/.*";

  private final Set<String> seen = new HashSet<>();
  private final List<String> samples = new ArrayList<>();

  @Test
  void write() throws IOException {
    for (int seed = 0; seed < SEEDS; seed++) {
      collectFrom(new SeedRun(seed));
    }
    assertThat(samples).isNotEmpty();
    // The seeds store no backup, for example. What they miss is taken from the format
    // before.
    for (String line : Files.readAllLines(records(RecordCodec.FORMAT - 1))) {
      String[] parts = line.split(" ", 2);
      if (!parts[0].startsWith(StoreKeys.PLAN_STATES) && !parts[0].matches(ONLY_IN_FORMAT_1)) {
        offer(parts[0], parts[1].replaceFirst("[0-9]+", String.valueOf(RecordCodec.FORMAT)));
      }
    }
    // No seed has a node query or a token, and format 1 has none, so the existing samples are kept.
    if (Files.exists(records(RecordCodec.FORMAT))) {
      Files.readAllLines(records(RecordCodec.FORMAT)).stream()
          .map(line -> line.split(" ", 2))
          .filter(
              parts ->
                  parts[0].matches(
                      "live/(queries|answers|tokens|revocations|filetokens|certificates)/.*"))
          .forEach(parts -> offer(parts[0], parts[1]));
    }
    Files.createDirectories(records(RecordCodec.FORMAT).getParent());
    Files.write(records(RecordCodec.FORMAT), samples.stream().sorted().toList());
  }

  private void collectFrom(SeedRun seedRun) {
    Simulation sim = seedRun.simulation();
    sim.store()
        .watch(
            "",
            sim.store().revision(),
            new Store.Watcher() {
              @Override
              public void changed(List<Store.Change> changes) {
                changes.stream()
                    .filter(change -> change.value() != null)
                    .forEach(change -> offer(change.key(), change.value()));
              }

              @Override
              public void broken(String cause) {
                // The rest of this seed is not sampled.
              }
            });
    seedRun.run();
    sim.simNodes()
        .forEach(simNode -> simNode.disk().forEach((key, value) -> offer("journal:" + key, value)));
  }

  /** Keeps a record if it is the first of its kind to have some field, enum value or command. */
  private void offer(String key, String record) {
    String kind = key.replaceFirst("^((?:live/)?[^/]+).*", "$1");
    if (seen.addAll(words(kind, "", Json.MAPPER.readTree(record).path("value")).toList())) {
      samples.add(key + " " + record);
    }
  }

  private static Stream<String> words(String kind, String field, JsonNode node) {
    if (node.isObject()) {
      return node.propertyStream().flatMap(child -> words(kind, child.getKey(), child.getValue()));
    } else if (node.isArray()) {
      return node.valueStream().flatMap(item -> words(kind, field, item));
    }
    boolean named = node.isString() && node.asString().matches("[A-Z][A-Za-z_]+");
    // Names of plans, sites and requests are keys too, but few have only letters.
    return node.isNull() || !field.matches("[a-z_]+")
        ? Stream.empty()
        : Stream.of(kind + " " + field + (named ? "=" + node.asString() : ""));
  }

  private static Path records(int format) {
    return FORMATS.resolve("v" + format).resolve("records.txt");
  }
}
