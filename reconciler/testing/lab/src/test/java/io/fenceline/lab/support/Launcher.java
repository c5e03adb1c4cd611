package io.fenceline.lab.support;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** Runs {@code bin/fenceline}, so that tests get the jar and the JVM flags that users get. */
public final class Launcher {
  private static final Path SCRIPT =
      Path.of(System.getProperty("fenceline.root"), "bin", "fenceline");

  private static boolean built;

  private Launcher() {}

  /** The prefix, such as {@code nsenter} and its options, goes before the command. */
  public static ProcessBuilder command(List<String> prefix, List<String> arguments) {
    build();
    return builder(prefix, arguments);
  }

  /** The script's first run may build the jar, which must not happen behind a prefix. */
  public static synchronized void build() {
    if (!built) {
      Process help =
          TestFiles.unchecked(
              builder(List.of(), List.of("--help")).redirectErrorStream(true)::start);
      String said =
          TestFiles.unchecked(() -> String.join("\n", help.inputReader().lines().toList()));
      if (help.onExit().join().exitValue() != 0) {
        throw new IllegalStateException(SCRIPT + " does not run:\n" + said);
      }
      built = true;
    }
  }

  private static ProcessBuilder builder(List<String> prefix, List<String> arguments) {
    List<String> words = new ArrayList<>(prefix);
    words.add(SCRIPT.toString());
    words.addAll(arguments);
    ProcessBuilder builder = new ProcessBuilder(words);
    builder.environment().put("JAVA_HOME", System.getProperty("java.home"));
    return builder;
  }
}
