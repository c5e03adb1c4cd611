package io.fenceline.testkit.netns;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.fenceline.testkit.Services;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;

/**
 * A machine: network, PID, mount and IPC namespaces that have no name in the host. Its first
 * process waits on a pipe from this JVM, so however the JVM ends, the kernel removes all of it.
 */
public final class Namespaces implements AutoCloseable {
  private static final int TIMEOUT_SECONDS = 120;

  /** As at a real boot, /run starts empty. Bash reaps the orphans that it inherits as process 1. */
  private static final String INIT =
      "mount -t tmpfs shm /dev/shm && mount -n -t tmpfs -o mode=755 run /run"
          + " && \"$0\" link set lo up && echo ready && read -r";

  private final Process holder;
  private final ProcessHandle init;

  private Namespaces(Process holder) {
    this.holder = holder;
    this.init = holder.children().findFirst().orElseThrow();
  }

  public static Namespaces create() {
    return create(List.of());
  }

  /** A new machine that starts with this one's mounts. It shares nothing else with it. */
  public Namespaces createWithSameMounts() {
    return create(nsenter("--mount"));
  }

  private static Namespaces create(List<String> prefix) {
    Services.requireRoot("create network namespaces");
    List<String> words = new ArrayList<>(prefix);
    words.add(program("unshare", "util-linux"));
    words.addAll(List.of("--net", "--pid", "--ipc", "--fork", "--kill-child", "--mount-proc"));
    words.addAll(List.of("bash", "-c", INIT, ip()));
    Process holder = spawn(new ProcessBuilder(words).redirectErrorStream(true));
    try {
      String said = holder.inputReader(UTF_8).readLine();
      if (!"ready".equals(said)) {
        holder.destroyForcibly();
        throw Services.missing("namespaces cannot be created here: " + said);
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return new Namespaces(holder);
  }

  /** The command line that runs these words inside. */
  public List<String> enter(List<String> words) {
    List<String> line = nsenter("--net", "--pid", "--ipc", "--mount");
    line.addAll(words);
    return line;
  }

  /** Runs a program inside to its end, and returns its output. It must succeed. */
  public String run(String... words) {
    return finish(enter(List.of(words)), "");
  }

  /** Runs lines of {@code ip} commands. */
  public void ip(String commands) {
    finish(enter(List.of(ip(), "-batch", "-")), commands + "\n");
  }

  /** Runs an nft script as one transaction, and returns what it lists. */
  public String nft(String script) {
    return finish(enter(List.of(program("nft", "nftables"), "-f", "-")), script + "\n");
  }

  /** Writes a setting of this network namespace, such as {@code ipv4/ip_forward}. */
  public void tune(String setting, String value) {
    run("sh", "-c", "echo \"$1\" >\"/proc/sys/net/$0\"", setting, value);
  }

  /** Starts a program whose input and output stay connected to this JVM. */
  public Process start(List<String> words) {
    return spawn(new ProcessBuilder(enter(words)).redirectError(ProcessBuilder.Redirect.INHERIT));
  }

  /** Starts a program as a child of process 1, and returns its pid inside. */
  public long daemon(Path log, List<String> words) {
    List<String> line = new ArrayList<>(List.of("sh", "-c"));
    line.addAll(List.of("setsid \"$@\" </dev/null >>\"$0\" 2>&1 & echo $!", log.toString()));
    line.addAll(words);
    return Long.parseLong(finish(enter(line), "").strip());
  }

  /** The children of process 1, as the real host sees them. */
  public Stream<ProcessHandle> daemons() {
    return init.children();
  }

  /** Signals a process by its pid inside. */
  public void signal(String signal, long pid) {
    run("sh", "-c", "kill -s \"$0\" \"$1\"", signal, Long.toString(pid));
  }

  /** Joins this machine to another with a cable, of which both ends start down. */
  public void wire(String ownEnd, Namespaces other, String otherEnd) {
    // In the host's PID namespace, where the other machine can be named.
    List<String> line = nsenter("--net");
    line.addAll(List.of(ip(), "link", "add", "name", ownEnd, "type", "veth", "peer"));
    line.addAll(List.of("name", otherEnd, "netns", Long.toString(other.init.pid())));
    finish(line, "");
  }

  /** Kills every process inside at once, and returns when they are gone. */
  @Override
  public void close() {
    init.destroyForcibly();
    await(holder, "the namespaces' first process");
  }

  private List<String> nsenter(String... kinds) {
    if (!holder.isAlive()) {
      throw new IllegalStateException("these namespaces are gone");
    }
    List<String> line = new ArrayList<>(List.of(program("nsenter", "util-linux")));
    line.addAll(List.of("--target", Long.toString(init.pid())));
    line.addAll(List.of(kinds));
    return line;
  }

  private static String finish(List<String> words, String input) {
    Process process = spawn(new ProcessBuilder(words).redirectErrorStream(true));
    try {
      try (var in = process.getOutputStream()) {
        in.write(input.getBytes(UTF_8));
      }
      String output = new String(process.getInputStream().readAllBytes(), UTF_8);
      if (await(process, words) != 0) {
        throw new IllegalStateException(words + " " + input + " failed: " + output);
      }
      return output;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static int await(Process process, Object what) {
    try {
      if (!process.waitFor(TIMEOUT_SECONDS, TimeUnit.SECONDS)) {
        throw new IllegalStateException(what + " did not end");
      }
      return process.exitValue();
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new IllegalStateException("interrupted while waiting for " + what, e);
    }
  }

  static Process spawn(ProcessBuilder builder) {
    try {
      return builder.start();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static String ip() {
    return program("ip", "iproute2");
  }

  private static String program(String name, String debianPackage) {
    return Services.program(name, debianPackage).toString();
  }
}
