package io.fenceline.support;

import java.io.IOException;
import java.net.UnknownHostException;
import java.nio.charset.CharacterCodingException;
import java.nio.file.AccessDeniedException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.FileSystemException;
import java.nio.file.NoSuchFileException;
import java.util.Objects;

/**
 * An error that the user can fix, such as a bad flag or an unreadable file. The command line prints
 * its message as one line, with no stack trace, and exits 2.
 */
public final class UserException extends RuntimeException {
  public UserException(String message) {
    super(message);
  }

  /** What was being done, followed by the system's reason in plain words. */
  public static UserException of(String doing, IOException cause) {
    return new UserException(doing + ": " + reason(cause));
  }

  public static String reason(IOException cause) {
    if (cause instanceof NoSuchFileException) {
      return "no such file or directory";
    } else if (cause instanceof AccessDeniedException) {
      return "permission denied";
    } else if (cause instanceof FileAlreadyExistsException) {
      return "a file is in the way";
    } else if (cause instanceof CharacterCodingException) {
      return "it is not UTF-8 text";
    } else if (cause instanceof UnknownHostException) {
      return "unknown host";
    } else if (cause instanceof FileSystemException refused && refused.getReason() != null) {
      return refused.getReason();
    }
    return Objects.requireNonNullElse(cause.getMessage(), cause.getClass().getSimpleName());
  }
}
