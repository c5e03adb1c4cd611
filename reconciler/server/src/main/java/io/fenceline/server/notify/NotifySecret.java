package io.fenceline.server.notify;

import io.fenceline.support.TextFile;
import io.fenceline.support.UserException;
import java.nio.file.Path;
import java.util.function.Supplier;

/**
 * Text that no message may quote.
 *
 * @param place the file or the variable, which a message names instead
 */
public record NotifySecret(String place, Supplier<String> text) {
  private static final int MAX_BYTES = 4096;

  /** Read at each use, so that it can be replaced. */
  public static NotifySecret inFile(Path file) {
    return new NotifySecret(file.toString(), () -> TextFile.read(file, MAX_BYTES));
  }

  public static NotifySecret inVariable(String name, String value) {
    return new NotifySecret(name, () -> value);
  }

  String read() {
    return text.get().strip();
  }

  UserException mustHold(String what) {
    return new UserException(place + " must hold " + what);
  }
}
