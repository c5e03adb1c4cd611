package io.fenceline.lab.leases;

import io.fenceline.lab.support.TestFiles;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.TimeUnit;

/** A started program, with its output in a file. */
record Program(Process process, Path log) implements AutoCloseable {
  static final Path ROOT = Path.of(System.getProperty("fenceline.root"));

  static Path example(String name) {
    return ROOT.resolve("docs/examples").resolve(name);
  }

  static Program start(ProcessBuilder builder, Path directory) {
    Path log = TestFiles.unchecked(() -> Files.createTempFile(directory, "program", ".log"));
    return new Program(
        TestFiles.unchecked(builder.redirectErrorStream(true).redirectOutput(log.toFile())::start),
        log);
  }

  String output() {
    return TestFiles.read(log);
  }

  int awaitExit() {
    return process.onExit().orTimeout(90, TimeUnit.SECONDS).join().exitValue();
  }

  @Override
  public void close() {
    process.descendants().forEach(ProcessHandle::destroyForcibly);
    process.destroyForcibly();
    awaitExit();
  }
}
