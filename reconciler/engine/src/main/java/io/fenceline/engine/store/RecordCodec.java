package io.fenceline.engine.store;

import com.fasterxml.jackson.annotation.JsonInclude;
import io.fenceline.engine.port.Store;
import io.fenceline.engine.port.Transaction;
import io.fenceline.model.call.CallRecord;
import io.fenceline.model.command.Command;
import io.fenceline.model.command.Reply;
import io.fenceline.model.state.ArmingRecord;
import java.util.List;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.ObjectReader;
import tools.jackson.databind.json.JsonMapper;

/**
 * Turns the records of the store and of a node's journal into text and back. The text is {@code
 * {"format":2,"value":…}}, without the fields that are null. Every format up to this build's is
 * read, and a newer one is refused.
 */
public final class RecordCodec {
  /** The format that this build writes. */
  public static final int FORMAT = 2;

  private static final JsonMapper MAPPER =
      Json.MAPPER
          .rebuild()
          .changeDefaultPropertyInclusion(
              all ->
                  all.withValueInclusion(JsonInclude.Include.NON_NULL)
                      .withContentInclusion(JsonInclude.Include.ALWAYS))
          .build();

  private static final ClassValue<ObjectReader> READERS =
      new ClassValue<>() {
        @Override
        protected ObjectReader computeValue(Class<?> type) {
          return MAPPER.readerFor(
              MAPPER.getTypeFactory().constructParametricType(Envelope.class, type));
        }
      };

  private record Envelope<T>(int format, @Nullable T value) {}

  private RecordCodec() {}

  /**
   * Builds Jackson's readers and writers for the records of a failover. They would otherwise be
   * built on first use, and slow down the first failover of the process.
   */
  public static void warmUp() {
    for (Class<?> type :
        List.of(
            PlanStateRecord.class,
            CallRecord.class,
            HistoryRecord.class,
            QueuedRequest.class,
            Reply.class,
            ArmingRecord.class,
            Command.Failover.class,
            Command.Attest.class)) {
      READERS.get(type);
      MAPPER.writerFor(type);
    }
  }

  public static String encode(Object value) {
    return MAPPER.writeValueAsString(new Envelope<>(FORMAT, value));
  }

  /** The value must be immutable, since it is encoded only when the write is sent. */
  public static Transaction.Write put(String key, Object value) {
    return new Transaction.Write(key, new RecordText(value));
  }

  /** Throws {@link UnreadableRecordException} if the record is damaged or in a newer format. */
  public static <T> Stored<T> decode(Store.Entry entry, Class<T> type) {
    return new Stored<>(entry.key(), decode(entry.key(), entry.text(), type), entry.revision());
  }

  /** The same, for a record that has no revision. The key is for the error message. */
  public static <T> T decode(String key, CharSequence text, Class<T> type) {
    if (text instanceof RecordText written && type.isInstance(written.record())) {
      return type.cast(written.record());
    }
    try {
      Envelope<T> envelope = READERS.get(type).readValue(text.toString());
      if (envelope == null || envelope.value == null) {
        throw notARecord(key);
      }
      checkFormat(key, envelope.format);
      return envelope.value;
    } catch (JacksonException e) {
      // A record of a newer format may not fit this build's types, and is not damaged.
      checkFormat(key, formatOf(key, text));
      throw damaged(key, e);
    }
  }

  /** The format that a record was written in, or 0 if it names none. */
  public static int formatOf(String key, CharSequence text) {
    try {
      return MAPPER.readTree(text.toString()).path("format").asInt(0);
    } catch (JacksonException e) {
      throw damaged(key, e);
    }
  }

  private static void checkFormat(String key, int format) {
    if (format > FORMAT) {
      throw new UnreadableRecordException(
          key, "a newer Fenceline wrote it, in format " + format + "; upgrade this node");
    }
    if (format < 1) {
      throw notARecord(key);
    }
  }

  private static UnreadableRecordException notARecord(String key) {
    return new UnreadableRecordException(key, "Fenceline did not write it");
  }

  private static UnreadableRecordException damaged(String key, JacksonException cause) {
    return new UnreadableRecordException(key, "it is damaged (" + cause.getOriginalMessage() + ")");
  }
}
