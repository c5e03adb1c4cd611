package io.fenceline.engine.store;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.fenceline.engine.port.Store;
import java.io.IOException;
import java.io.InputStream;
import java.lang.reflect.ParameterizedType;
import java.lang.reflect.RecordComponent;
import java.lang.reflect.Type;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import tools.jackson.databind.JsonNode;

/** What earlier builds wrote stays readable, and what this one writes never changes unnoticed. */
class StoredFormatsTest {
  static List<RecordKind> kinds() {
    return RecordKind.ALL;
  }

  @ParameterizedTest
  @MethodSource("kinds")
  void everyFormatsRecordsAreReadWithNothingLost(RecordKind recordKind) throws IOException {
    for (int format = recordKind.since(); format <= RecordCodec.FORMAT; format++) {
      List<Store.Entry> samples =
          resource("v" + format + "/records.txt").stream()
              .map(line -> line.split(" ", 2))
              .filter(parts -> recordKind.has(parts[0], parts[1]))
              .map(parts -> new Store.Entry(parts[0], parts[1], 1))
              .toList();
      assertThat(samples).as("samples in format %d", format).isNotEmpty();
      for (Store.Entry sample : samples) {
        String rewritten =
            RecordCodec.encode(RecordCodec.decode(sample, recordKind.type()).value());
        assertKept(sample.key(), value(sample.value()), value(rewritten));
      }
    }
  }

  @Test
  void theVocabularyIsTheRecordedOne() throws IOException {
    Vocabulary now = new Vocabulary();
    RecordKind.ALL.forEach(recordKind -> now.name(recordKind.type()));
    Path written = Files.write(Path.of("target", "vocabulary.txt"), now.words);

    assertThat(now.words)
        .as(
            "What is stored has changed. Follow \"Changing what is stored\" in docs/design/store.md,"
                + " then copy %s over src/test/resources/formats/vocabulary.txt",
            written)
        .containsExactlyInAnyOrderElementsOf(resource("vocabulary.txt"));
  }

  /** A later build may add fields, and leave out those that are null. */
  private static void assertKept(String place, JsonNode before, JsonNode after) {
    if (before.isObject()) {
      before
          .propertyNames()
          .forEach(name -> assertKept(place + " " + name, before.get(name), after.path(name)));
    } else if (before.isArray()) {
      assertThat(after.size()).as(place).isEqualTo(before.size());
      IntStream.range(0, before.size())
          .forEach(i -> assertKept(place + " " + i, before.get(i), after.get(i)));
    } else {
      assertThat(after.isMissingNode() ? "null" : after.toString())
          .as(place)
          .isEqualTo(before.toString());
    }
  }

  private static JsonNode value(String record) {
    return Json.MAPPER.readTree(record).path("value");
  }

  private static List<String> resource(String name) throws IOException {
    try (InputStream in = StoredFormatsTest.class.getResourceAsStream("/formats/" + name)) {
      assertThat(in).as("the fixture formats/" + name).isNotNull();
      return new String(in.readAllBytes(), UTF_8).lines().toList();
    }
  }

  /** Every field, enum value and subtype that can be reached from a record, a line for each. */
  private static final class Vocabulary {
    private final Set<String> words = new TreeSet<>();
    private final Set<Class<?>> seen = new HashSet<>();

    String name(Type type) {
      if (type instanceof ParameterizedType generic) {
        return name(generic.getRawType())
            + Stream.of(generic.getActualTypeArguments())
                .map(this::name)
                .collect(joining(", ", "<", ">"));
      }
      Class<?> plain = (Class<?>) type;
      String name = plain.getName().replaceFirst(".*\\.", "").replace('$', '.');
      if (plain.getName().startsWith("io.fenceline.") && seen.add(plain)) {
        describe(name, plain);
      }
      return name;
    }

    private void describe(String name, Class<?> type) {
      if (type.isEnum()) {
        Stream.of(type.getEnumConstants()).forEach(value -> words.add(name + " = " + value));
      } else if (type.isRecord()) {
        for (RecordComponent field : type.getRecordComponents()) {
          words.add(name + " " + field.getName() + ": " + name(field.getGenericType()));
        }
      } else {
        assertThat(type.isSealed()).as("%s is stored, so it must be sealed", name).isTrue();
        Stream.of(type.getPermittedSubclasses())
            .forEach(sub -> words.add(name + " > " + name(sub)));
      }
    }
  }
}
