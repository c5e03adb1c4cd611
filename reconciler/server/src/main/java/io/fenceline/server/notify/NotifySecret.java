package io.fenceline.server.notify;

import io.fenceline.support.TextFile;
import io.fenceline.support.UserException;
import java.nio.file.Path;
import java.util.function.Supplier;

/**
 * A receiver's URL or signing keys, which no message or log line may quote.
 *
 * @param place the file or the variable, which a message names instead
 */
public record NotifySecret(String place, Supplier<String> text) {
  private static final int MAX_BYTES = 4096;

  /** The file is read at each use, so the secret can be rotated without a restart. */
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
