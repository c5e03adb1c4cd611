package io.fenceline.app.notify;

import io.fenceline.app.support.Failure;
import io.fenceline.app.support.TextFile;
import java.nio.file.Path;
import java.util.function.Supplier;

/**
 * Text that no message may quote.
 *
 * @param place the file or the variable, which a message names instead
 */
public record Secret(String place, Supplier<String> text) {
  private static final int MAX_BYTES = 4096;

  /** Read at each use, so that it can be replaced. */
  public static Secret inFile(Path file) {
    return new Secret(file.toString(), () -> TextFile.read(file, MAX_BYTES));
  }

  public static Secret inVariable(String name, String value) {
    return new Secret(name, () -> value);
  }

  String read() {
    return text.get().strip();
  }

  Failure mustHold(String what) {
    return new Failure(place + " must hold " + what);
  }
}
