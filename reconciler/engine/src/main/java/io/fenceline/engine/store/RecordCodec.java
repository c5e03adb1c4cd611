package io.fenceline.engine.store;

import io.fenceline.engine.port.Store;
import io.fenceline.engine.port.Transaction;
import io.fenceline.model.call.CallRecord;
import io.fenceline.model.command.Command;
import io.fenceline.model.command.Reply;
import io.fenceline.model.state.ArmingRecord;
import io.fenceline.model.state.PlanState;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.exc.UnrecognizedPropertyException;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * Writes records as {@code {"format":2,"value":…}}. A newer format is refused; unknown fields are
 * kept.
 */
public final class RecordCodec {
  /** The newest format that this build reads. */
  public static final int FORMAT = 2;

  /** The format that every build reads. */
  public static final int OLDEST_FORMAT = 1;

  /**
   * What a node must write while it waits for older nodes to be upgraded. Without its reports it
   * would be taken for dead, and without its arming records it could not stop without fencing its
   * site. These may gain only fields that an older node can ignore.
   */
  static final Set<Class<?>> READ_BY_EVERY_BUILD =
      Set.of(MemberRecord.class, Heartbeat.class, ArmingRecord.class);

  private static final RecentTexts RECENT = new RecentTexts();

  private record Envelope(int format, Object value) {}

  private RecordCodec() {}

  /**
   * Builds the readers and writers that a failover needs, which would otherwise be built in the
   * middle of the first.
   */
  public static void warmUp() {
    for (Class<?> type :
        List.of(
            PlanState.class,
            CallRecord.class,
            HistoryRecord.class,
            QueuedRequest.class,
            Reply.class,
            ArmingRecord.class,
            Command.Failover.class,
            Command.Attest.class)) {
      PlainRecords.warmUp(type);
    }
  }

  public static String encode(Object value) {
    return encodeAs(value.getClass(), value);
  }

  static <T> String encode(T value, Stored<T> previous) {
    JsonNode written = previous.withUnknownFields();
    if (written == null) {
      return encodeAndKeep(value);
    }
    JsonNode tree = Json.MAPPER.valueToTree(value);
    graft(
        tree, written, Json.MAPPER.valueToTree(Json.MAPPER.treeToValue(written, value.getClass())));
    return encodeAs(value.getClass(), tree);
  }

  private static String encodeAs(Class<?> type, Object value) {
    int format = READ_BY_EVERY_BUILD.contains(type) ? OLDEST_FORMAT : FORMAT;
    return PlainRecords.write(new Envelope(format, value));
  }

  public static Transaction.Write put(String key, Object value) {
    return new Transaction.Write(key, encodeAndKeep(value));
  }

  // Not for a plan fresh from Git, whose settings may read back as other types of number.
  private static String encodeAndKeep(Object value) {
    String text = encode(value);
    RECENT.keep(text, value);
    return text;
  }

  /** Creates a record, or replaces the one that was read. */
  public static <T> Transaction.Write put(String key, T value, @Nullable Stored<T> previous) {
    return previous == null ? put(key, value) : previous.replacedBy(value);
  }

  public static <T> Stored<T> decode(Store.Entry entry, Class<T> type) {
    T value = RECENT.find(entry.value(), type);
    if (value == null) {
      value = PlainRecords.read(entry.value(), type);
      if (value == null) {
        return examine(entry, type);
      }
      RECENT.keep(entry.value(), value);
    }
    return new Stored<>(entry.key(), value, entry.revision(), null);
  }

  private static <T> Stored<T> examine(Store.Entry entry, Class<T> type) {
    try {
      JsonNode envelope = Json.MAPPER.readTree(entry.value());
      int format = envelope.path("format").asInt(0);
      if (format > FORMAT) {
        throw new UnreadableRecordException(
            entry.key(), "a newer Fenceline wrote it, in format " + format + "; upgrade this node");
      }
      JsonNode value = envelope.path("value");
      if (format < OLDEST_FORMAT || !value.isContainer()) {
        throw new UnreadableRecordException(entry.key(), "Fenceline did not write it");
      }
      return read(entry, value, type);
    } catch (JacksonException e) {
      throw new UnreadableRecordException(
          entry.key(), "it is damaged (" + e.getOriginalMessage() + ")");
    }
  }

  public static <T> T decode(String key, String value, Class<T> type) {
    return decode(new Store.Entry(key, value, 0), type).value();
  }

  private static <T> Stored<T> read(Store.Entry entry, JsonNode value, Class<T> type) {
    try {
      return new Stored<>(
          entry.key(), PlainRecords.STRICT.treeToValue(value, type), entry.revision(), null);
    } catch (UnrecognizedPropertyException e) {
      return new Stored<>(
          entry.key(), Json.MAPPER.treeToValue(value, type), entry.revision(), value);
    }
  }

  /**
   * Copies what {@code written} has and {@code known} lacks, wherever its parent is still there.
   */
  private static void graft(JsonNode next, JsonNode written, JsonNode known) {
    if (next instanceof ObjectNode object) {
      for (Map.Entry<String, JsonNode> field : written.properties()) {
        if (known.has(field.getKey())) {
          graft(object.path(field.getKey()), field.getValue(), known.get(field.getKey()));
        } else {
          object.putIfAbsent(field.getKey(), field.getValue());
        }
      }
    } else if (next instanceof ArrayNode array && known.size() == written.size()) {
      for (JsonNode item : array) {
        IntStream.range(0, known.size())
            .filter(i -> known.get(i).equals(item))
            .findFirst()
            .ifPresent(i -> graft(item, written.get(i), known.get(i)));
      }
    }
  }
}
