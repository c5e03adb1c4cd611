package io.fenceline.drivers.postgres;

import io.fenceline.driver.Call;
import java.util.OptionalLong;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * The generation of the latest fence. It is kept in the data directory and names its plan and site,
 * so it does not apply to a recreated directory, a copy at another site or a renamed plan.
 */
record FenceGenerationFile(DataDirectory directory) {
  private static final String FILE = "fenceline.fenced";

  OptionalLong generation(Call call) {
    Matcher record =
        Pattern.compile(Pattern.quote(subject(call)) + "(\\d{1,18})\n")
            .matcher(directory.read(FILE).orElse(""));
    return record.matches()
        ? OptionalLong.of(Long.parseLong(record.group(1)))
        : OptionalLong.empty();
  }

  void raise(Call call) {
    if (generation(call).orElse(-1) < call.generation()) {
      directory.write(FILE, subject(call) + call.generation() + "\n");
    }
  }

  void clear() {
    directory.delete(FILE);
  }

  private static String subject(Call call) {
    return "plan " + call.plan() + " site " + call.site() + " generation ";
  }
}
