package io.fenceline.cli.view;

import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;

/** How a command ended, as its exit code tells a script. */
public enum Exit {
  DONE(0),
  /** The answer is no: refused, invalid, or not active. Nothing changed. */
  NO(1),
  /** Bad usage, a bad token, or no node that could answer. Nothing changed. */
  COULD_NOT_RUN(2),
  /** The operation stands part-way and keeps trying; it may need a decision. */
  BLOCKED(3),
  /** The operation was accepted, and ended without success. */
  FAILED(4),
  /** The request may have been acted on, but its end was not seen. */
  UNKNOWN(5);

  private final int code;

  Exit(int code) {
    this.code = code;
  }

  /** Of several plans' endings, the one that most needs a person. */
  public static Exit mostUrgent(Stream<Exit> endings) {
    List<Exit> byUrgency = List.of(UNKNOWN, FAILED, BLOCKED, NO, COULD_NOT_RUN, DONE);
    return endings.min(Comparator.comparingInt(byUrgency::indexOf)).orElse(DONE);
  }

  public int code() {
    return code;
  }
}
