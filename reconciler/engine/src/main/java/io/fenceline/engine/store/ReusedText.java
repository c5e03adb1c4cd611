package io.fenceline.engine.store;

import java.util.IdentityHashMap;
import tools.jackson.core.JsonGenerator;
import tools.jackson.databind.SerializationContext;
import tools.jackson.databind.ValueSerializer;

/**
 * Writes an immutable part of a record from the text that it had last time. A decision changes
 * little of a plan's state, and stores all of it.
 */
final class ReusedText extends ValueSerializer<Object> {
  private static final int MOST_KEPT = 4096;

  // By identity, since comparing the values would cost as much as writing them.
  private static final ThreadLocal<IdentityHashMap<Object, String>> TEXTS =
      ThreadLocal.withInitial(IdentityHashMap::new);

  @Override
  public void serialize(Object value, JsonGenerator out, SerializationContext context) {
    IdentityHashMap<Object, String> texts = TEXTS.get();
    if (texts.size() == MOST_KEPT) {
      texts.clear();
    }
    out.writeRawValue(texts.computeIfAbsent(value, PlainRecords.TERSE::writeValueAsString));
  }
}
