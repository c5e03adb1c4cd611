package io.fenceline.engine.store;

import java.util.concurrent.atomic.AtomicReferenceArray;
import org.jspecify.annotations.Nullable;

/**
 * The values of texts that were read or written lately. A lease request reads a state that has
 * seldom changed, and a node hears its own writes.
 */
final class RecentTexts {
  private static final int SLOTS = 2048;

  private record Slot(String text, Object value) {}

  private final AtomicReferenceArray<Slot> slots = new AtomicReferenceArray<>(SLOTS);

  <T> @Nullable T find(String text, Class<T> type) {
    Slot slot = slots.get(indexOf(text));
    return slot != null && type.isInstance(slot.value()) && slot.text().equals(text)
        ? type.cast(slot.value())
        : null;
  }

  void keep(String text, Object value) {
    slots.lazySet(indexOf(text), new Slot(text, value));
  }

  private static int indexOf(String text) {
    return Math.floorMod(text.hashCode(), SLOTS);
  }
}
