package io.fenceline.lab.support;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;

/** An exec device that a test can read, silence, and stop in the middle of a call. */
public final class ScriptedDevice {
  private static final String PROGRAM = "device";

  private final Path directory;

  /** A call that has ended, timed by the program itself. */
  public record Call(
      String device, String action, int exit, long generation, Instant began, Instant ended) {}

  /** The name is unique in the workspace. */
  public ScriptedDevice(Workspace workspace, String name, boolean fenced) {
    directory = workspace.root().resolve("devices").resolve(name);
    if (!Files.exists(directory.getParent())) {
      workspace.program(PROGRAM, TestFiles.unchecked(ScriptedDevice::script));
    }
    TestFiles.write(directory.resolve("fenced"), fenced ? "1\n" : "0\n");
  }

  private static String script() throws IOException {
    try (InputStream in = ScriptedDevice.class.getResourceAsStream(PROGRAM)) {
      return new String(in.readAllBytes(), UTF_8);
    }
  }

  /** A target's {@code driver} and {@code with} fields, for a YAML flow mapping. */
  public String yaml() {
    return "driver: exec, with: {command: %s, args: ['%s']}".formatted(PROGRAM, directory);
  }

  /** For a shield, whether it is up. */
  public boolean isFenced() {
    return TestFiles.read(directory.resolve("fenced")).startsWith("1");
  }

  /** Calls of this action wait, before they do anything, until they are released. */
  public void hold(String action) {
    TestFiles.write(directory.resolve("hold-" + action), "");
  }

  public boolean isHolding(String action) {
    return Files.exists(directory.resolve("held-" + action));
  }

  public void release(String action) {
    TestFiles.delete(directory.resolve("hold-" + action));
  }

  /** From now on, calls of this action fail and change nothing. */
  public void fail(String action) {
    TestFiles.write(directory.resolve("fail-" + action), "");
  }

  /** Every call says that the device did not answer. */
  public void goDark() {
    TestFiles.write(directory.resolve("dark"), "");
  }

  public void comeBack() {
    TestFiles.delete(directory.resolve("dark"));
  }

  /** In the order in which they ended. */
  public List<Call> calls() {
    return TestFiles.read(directory.resolve("calls")).lines().map(this::parse).toList();
  }

  /** The calls of one action that succeeded. */
  public List<Call> done(String action) {
    return calls().stream().filter(call -> call.action.equals(action) && call.exit == 0).toList();
  }

  private Call parse(String line) {
    String[] words = line.split(" ", -1);
    return new Call(
        directory.getFileName().toString(),
        words[0],
        Integer.parseInt(words[1]),
        Long.parseLong(words[2]),
        micros(words[3]),
        micros(words[4]));
  }

  private static Instant micros(String sinceEpoch) {
    return Instant.EPOCH.plus(Long.parseLong(sinceEpoch), ChronoUnit.MICROS);
  }
}
