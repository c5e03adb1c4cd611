package io.fenceline.lab.bench;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** Runs {@code fenceline validate} in a process with a heap of 256 MB. */
final class SmallHeap {
  private SmallHeap() {}

  /** Returns all that it printed. */
  static String validate(List<String> fenceline, Path repository)
      throws IOException, InterruptedException {
    List<String> command = new ArrayList<>(fenceline);
    command.addAll(List.of("validate", repository.toString()));
    ProcessBuilder builder = new ProcessBuilder(command).redirectErrorStream(true);
    builder.environment().put("JDK_JAVA_OPTIONS", "-Xmx256m");
    Process process = builder.start();
    try {
      String output = new String(process.getInputStream().readAllBytes(), UTF_8);
      process.waitFor();
      return output;
    } finally {
      process.destroyForcibly();
    }
  }
}
