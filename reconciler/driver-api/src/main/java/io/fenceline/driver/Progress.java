package io.fenceline.driver;

import java.util.Locale;

/**
 * How far a long piece of work has got. It counts as advancing when the activity changes, or when
 * {@code doneBytes} rises.
 *
 * @param activity a few words such as "copying the owner's data", with no number in them
 * @param totalBytes an estimate; zero if there is none
 */
public record Progress(String activity, long doneBytes, long totalBytes) {
  private static final double MEBIBYTE = 1024 * 1024;

  public Progress {
    doneBytes = Math.max(0, doneBytes);
    totalBytes = totalBytes <= 0 ? 0 : Math.max(doneBytes, totalBytes);
  }

  /** From 0 to 100; zero if the total is unknown. */
  public int percent() {
    return totalBytes == 0 ? 0 : (int) (100.0 * doneBytes / totalBytes);
  }

  public boolean isAheadOf(Progress earlier) {
    return !activity.equals(earlier.activity) || doneBytes > earlier.doneBytes;
  }

  /** One line for an operator. */
  public String describe() {
    if (totalBytes == 0) {
      return doneBytes == 0
          ? activity
          : String.format(Locale.ROOT, "%s: %,.0f MiB", activity, doneBytes / MEBIBYTE);
    }
    return String.format(
        Locale.ROOT,
        "%s: %,.0f of %,.0f MiB (%d%%)",
        activity,
        doneBytes / MEBIBYTE,
        totalBytes / MEBIBYTE,
        percent());
  }
}
