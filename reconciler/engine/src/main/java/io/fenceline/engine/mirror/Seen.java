package io.fenceline.engine.mirror;

import io.fenceline.engine.store.Stored;
import java.time.Duration;

/** A record, and when this node first saw it in its present form. */
public record Seen<T>(Stored<T> stored, Duration at) {
  public T value() {
    return stored.value();
  }
}
