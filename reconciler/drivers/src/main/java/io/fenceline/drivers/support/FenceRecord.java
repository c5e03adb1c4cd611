package io.fenceline.drivers.support;

import io.fenceline.driver.Call;
import io.fenceline.driver.DeviceException;
import java.nio.file.Path;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * The generation of a workload's latest fence, kept in a file on its host. Each driver with a start
 * gate reads and writes it under the {@link StartGateLock}.
 *
 * <p>It stops this race. A node reads that its site holds the lease at generation 7, and pauses. A
 * failover fences the site at generation 8. The node resumes, and asks for a permit at generation
 * 7. The record says 8, so the permit is refused.
 *
 * <p>The record names its plan and site. Each plan counts its own generations, so the record of a
 * former plan is ignored, and so is one that was copied from another site with a base backup.
 *
 * @param file names the file in messages
 * @param reader gives the file's text, or nothing if there is no file
 */
public record FenceRecord(Path file, Supplier<Optional<String>> reader, Consumer<String> writer) {
  private static final Pattern TEXT =
      Pattern.compile("(plan \\S+ site \\S+) generation (\\d{1,18})");

  public static boolean isWellFormed(String text) {
    return TEXT.matcher(text.strip()).matches();
  }

  /** Records a fence at the call's generation, unless a later one is on record. */
  public void raise(Call call) {
    if (generation(call) < call.generation()) {
      writer.accept(subject(call) + " generation " + call.generation() + "\n");
    }
  }

  public boolean hasLaterFence(Call call) {
    return generation(call) > call.generation();
  }

  /** Throws if a fence has recorded a later generation than the call's. */
  public void requireNoLaterFence(Call call) {
    if (hasLaterFence(call)) {
      throw new DeviceException(whyRefused(call));
    }
  }

  public String whyRefused(Call call) {
    return "it was fenced at generation %s, and the lease is of generation %s; if this site is the rightful owner, run fenceline release %s on its host"
        .formatted(generation(call), call.generation(), call.plan());
  }

  /** -1 if no fence of the call's plan and site is on record. */
  private long generation(Call call) {
    String text = reader.get().orElse("").strip();
    if (text.isEmpty()) {
      return -1;
    }
    Matcher parts = TEXT.matcher(text);
    if (!parts.matches()) {
      throw new DeviceException(
          file + " is damaged. Remove it with: fenceline release " + call.plan());
    }
    return parts.group(1).equals(subject(call)) ? Long.parseLong(parts.group(2)) : -1;
  }

  private static String subject(Call call) {
    return "plan " + call.plan() + " site " + call.site();
  }
}
