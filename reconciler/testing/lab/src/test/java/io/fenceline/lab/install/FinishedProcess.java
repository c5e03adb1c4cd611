package io.fenceline.lab.install;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.fenceline.lab.support.TestFiles;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

/** A program that has ended, with both of its outputs. */
record FinishedProcess(int exit, String output) {
  static final Path CHECKOUT = Path.of(System.getProperty("fenceline.root"));

  /** Works in the directory, and with the JVM of the tests. A list stands for its words. */
  static ProcessBuilder command(Path directory, Object... words) {
    ProcessBuilder builder = new ProcessBuilder(flat(List.of(words)).toList());
    builder.environment().put("JAVA_HOME", System.getProperty("java.home"));
    return builder.directory(directory.toFile()).redirectErrorStream(true);
  }

  private static Stream<String> flat(Object word) {
    return word instanceof List<?> list
        ? list.stream().flatMap(FinishedProcess::flat)
        : Stream.of(word.toString());
  }

  static FinishedProcess in(Path directory, Object... words) {
    return of(command(directory, words));
  }

  static FinishedProcess of(ProcessBuilder builder) {
    Process process = TestFiles.unchecked(builder::start);
    String output = new String(TestFiles.unchecked(process.getInputStream()::readAllBytes), UTF_8);
    return new FinishedProcess(process.onExit().join().exitValue(), output);
  }

  String succeeded() {
    assertThat(exit).as(output).isZero();
    return output;
  }

  String failed() {
    assertThat(exit).as(output).isNotZero();
    return output;
  }
}
