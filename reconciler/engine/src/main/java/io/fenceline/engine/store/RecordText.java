package io.fenceline.engine.store;

import org.jspecify.annotations.Nullable;

/**
 * The text of a record that is being written, encoded when it is first asked for. A real store asks
 * for it when it sends the write. The simulator's store hands this same object to its readers, and
 * {@link RecordCodec#decode} then takes the record out of it, so a simulation spends almost no time
 * on JSON.
 */
final class RecordText implements CharSequence {
  private final Object record;
  private volatile @Nullable String text;

  RecordText(Object record) {
    this.record = record;
  }

  Object record() {
    return record;
  }

  @Override
  public String toString() {
    String encoded = text;
    if (encoded == null) {
      encoded = RecordCodec.encode(record);
      text = encoded;
    }
    return encoded;
  }

  @Override
  public int length() {
    return toString().length();
  }

  @Override
  public char charAt(int index) {
    return toString().charAt(index);
  }

  @Override
  public CharSequence subSequence(int start, int end) {
    return toString().substring(start, end);
  }
}
