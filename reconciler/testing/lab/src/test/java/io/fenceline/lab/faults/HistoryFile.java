package io.fenceline.lab.faults;

import com.fasterxml.jackson.annotation.JsonTypeInfo;
import io.fenceline.lab.support.TestFiles;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.BitSet;
import java.util.List;
import tools.jackson.core.JsonGenerator;
import tools.jackson.core.JsonParser;
import tools.jackson.databind.DeserializationContext;
import tools.jackson.databind.SerializationContext;
import tools.jackson.databind.ValueDeserializer;
import tools.jackson.databind.ValueSerializer;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.module.SimpleModule;

/** A history on disk: one JSON object a line. */
final class HistoryFile {
  static final String NAME = "history.jsonl";

  private static final JsonMapper MAPPER =
      JsonMapper.builder()
          .addMixIn(Event.class, TypedByName.class)
          .addModule(
              new SimpleModule()
                  .addSerializer(BitSet.class, new BitsOut())
                  .addDeserializer(BitSet.class, new BitsIn()))
          .build();

  private HistoryFile() {}

  static void write(Path file, List<Event> events) {
    Iterable<String> lines = events.stream().map(MAPPER::writeValueAsString).toList();
    TestFiles.unchecked(() -> Files.write(file, lines));
  }

  static List<Event> read(Path file) {
    return TestFiles.unchecked(() -> Files.readAllLines(file)).stream()
        .map(line -> MAPPER.readValue(line, Event.class))
        .toList();
  }

  @JsonTypeInfo(use = JsonTypeInfo.Id.SIMPLE_NAME, property = "type")
  private interface TypedByName {}

  private static final class BitsOut extends ValueSerializer<BitSet> {
    @Override
    public void serialize(BitSet bits, JsonGenerator out, SerializationContext context) {
      out.writeBinary(bits.toByteArray());
    }
  }

  private static final class BitsIn extends ValueDeserializer<BitSet> {
    @Override
    public BitSet deserialize(JsonParser in, DeserializationContext context) {
      return BitSet.valueOf(in.getBinaryValue());
    }
  }
}
