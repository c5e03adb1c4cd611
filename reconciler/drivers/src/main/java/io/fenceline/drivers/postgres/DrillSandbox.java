package io.fenceline.drivers.postgres;

import static io.fenceline.drivers.postgres.PostgresPrograms.shellWord;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import io.fenceline.driver.Deadline;
import io.fenceline.driver.DeviceException;
import io.fenceline.drivers.support.DeviceText;
import io.fenceline.drivers.support.HostFiles;
import io.fenceline.drivers.support.ProcessTable;
import io.fenceline.drivers.support.Subprocess;
import java.io.File;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;

/**
 * Runs the server of a {@link DrillCopy} where it can reach nothing else. It has its own network,
 * process, IPC and mount namespaces, and a root directory with only the copy and the host's
 * programs, which are read-only. Making the rest read-only would not do, since a Unix socket works
 * on a read-only mount. A node that is not root also needs a user namespace.
 *
 * <p>One thread starts the sandbox and watches its disk. The kernel kills the sandbox when that
 * thread ends, so the server does not outlive the node.
 */
final class DrillSandbox {
  /** Where the server sees its {@link DrillCopy}. */
  static final String HOME = "/fenceline-drill";

  /** A file in the copy that says why its server was stopped. */
  static final String STOP_REASON = "stopped";

  private static final List<String> SYSTEM_DIRECTORIES =
      List.of("/usr", "/bin", "/sbin", "/lib", "/lib64", "/etc", "/opt", "/nix/store");

  /** The new root is built over a directory that every host has, and that only root can change. */
  private static final String ROOT = "/sys";

  private static final String PREAMBLE =
      """
      set -e
      umask 022
      echo 1000 >/proc/self/oom_score_adj || true
      mount -n -t tmpfs -o mode=755,size=16m drill /sys
      cd /sys
      mkdir dev dev/shm proc tmp
      mount -n -t proc proc proc
      mount -n -t tmpfs -o size=256m drill dev/shm
      mount -n -t tmpfs -o size=64m drill tmp
      for name in null zero random urandom; do
        : >dev/$name; mount -n --bind /dev/$name dev/$name
      done
      """;

  private static final Duration CLEAN_UP_TIMEOUT = Duration.ofMinutes(10);

  private final PostgresInstance standby;
  private final DrillCopy copy;

  DrillSandbox(PostgresInstance standby, DrillCopy copy) {
    this.standby = standby;
    this.copy = copy;
  }

  /** Throws if this host does not let the node make a sandbox. */
  static void requireAvailable(Deadline deadline) {
    Subprocess.Result trial = new Subprocess("unshare", shell()).input(PREAMBLE).run(deadline);
    if (trial.exit() != 0) {
      throw new DeviceException(
          "the node cannot make the namespaces that isolate the copy (%s): %s"
              .formatted(
                  trial.summary(),
                  HostFiles.nodeIsRoot()
                      ? "give it CAP_SYS_ADMIN"
                      : "run it as root, or allow unprivileged user namespaces"));
    }
  }

  /** A shell in new namespaces, which reads its script from standard input. */
  private static List<String> shell() {
    List<String> words = new ArrayList<>();
    words.addAll(List.of(Subprocess.require("setpriv").toString(), "--pdeathsig=KILL"));
    words.add(Subprocess.require("unshare").toString());
    if (!HostFiles.nodeIsRoot()) {
      words.addAll(List.of("--user", "--map-current-user", "--keep-caps"));
    }
    // As a slave, it does not keep a disk busy that the host unmounts.
    words.addAll(List.of("--net", "--ipc", "--pid", "--mount", "--propagation=slave"));
    words.addAll(List.of("--fork", "--kill-child", "/bin/sh", "-s"));
    return words;
  }

  /**
   * Starts the server. The result completes when it has ended, with the sandbox's own errors.
   *
   * @param dropped the locations of tablespaces that only the copy's WAL has
   */
  CompletableFuture<String> start(Set<Path> dropped, Deadline deadline) {
    String script = script(dropped, deadline);
    ProcessBuilder builder =
        new ProcessBuilder(shell()).directory(new File("/")).redirectErrorStream(true);
    builder.environment().clear();
    builder.environment().put(DrillCopy.MARKER, copy.id());
    builder
        .environment()
        .put("PATH", "/usr/sbin:/usr/bin:/sbin:/bin:" + System.getenv().getOrDefault("PATH", "/"));
    CompletableFuture<Void> started = new CompletableFuture<>();
    CompletableFuture<String> ended = new CompletableFuture<>();
    Thread keeper =
        new Thread(
            () -> {
              try {
                Process sandbox = builder.start();
                started.complete(null);
                ended.complete(keep(sandbox, script));
              } catch (IOException | InterruptedException | DeviceException e) {
                ended.complete(DeviceText.messageOf(e));
              } finally {
                started.complete(null);
              }
            },
            "drill-sandbox");
    keeper.setDaemon(true);
    keeper.start();
    // From here on, a removal finds the process.
    started.join();
    return ended;
  }

  private String keep(Process sandbox, String script) throws IOException, InterruptedException {
    try (OutputStream in = sandbox.getOutputStream()) {
      in.write(script.getBytes(UTF_8));
    }
    while (!sandbox.waitFor(500, TimeUnit.MILLISECONDS)) {
      // Reflinks take more room as the standby changes, so stopping the server is not enough.
      if (copy.wouldCrowdDisk(0)) {
        Deadline deadline = Deadline.after(CLEAN_UP_TIMEOUT);
        try {
          copy.write(standby.programs(), STOP_REASON, copy.crowdedDisk(), deadline);
        } finally {
          copy.kill(deadline);
          copy.delete(List.of(DrillCopy.DATA, DrillCopy.TABLESPACES), deadline);
        }
        return copy.crowdedDisk();
      }
    }
    return new String(sandbox.getInputStream().readNBytes(4096), UTF_8);
  }

  private String script(Set<Path> dropped, Deadline deadline) {
    Path bin = standby.programs().bin(deadline);
    List<Path> visible = visibleDirectories(bin);
    Map<Path, Path> writable = tablespaces(deadline);
    for (Path location : dropped) {
      Path own = copy.path().resolve(DrillCopy.TABLESPACES + "/dropped" + location);
      new FileTools(standby.programs(), deadline).makeDirectory(own);
      writable.put(location, own);
    }
    writable.put(Path.of(HOME), copy.path());

    List<String> lines = new ArrayList<>();
    Stream.concat(visible.stream(), writable.keySet().stream())
        .forEach(path -> lines.add("mkdir -p " + inside(path)));
    List<Path> mounts = MountTable.read().mounted();
    for (Path path : visible) {
      lines.add("mount -n --rbind " + shellWord(path.toString()) + " " + inside(path));
      Stream.concat(Stream.of(path), mounts.stream().filter(mount -> mount.startsWith(path)))
          .distinct()
          .forEach(mount -> lines.add("mount -n -o remount,bind,ro " + inside(mount)));
    }
    socketsOfHost()
        .filter(socket -> visible.stream().anyMatch(socket::startsWith))
        .map(DrillSandbox::inside)
        .forEach(it -> lines.add("[ ! -S " + it + " ] || mount -n --bind /dev/null " + it));
    writable.forEach(
        (path, from) ->
            lines.add("mount -n --bind " + shellWord(from.toString()) + " " + inside(path)));

    // The shell stays as the first process, since a change of user would clear its death signal.
    List<String> server = new ArrayList<>(List.of("chroot", ROOT));
    server.addAll(standby.programs().ownerPrefix(deadline));
    server.addAll(List.of("--no-new-privs", "--inh-caps=-all", "--ambient-caps=-all"));
    server.addAll(List.of("/bin/sh", "-c", "umask 077; exec \"$@\" </dev/null >$0 2>&1"));
    server.addAll(List.of(HOME + "/" + DrillCopy.LOG, bin.resolve("postgres").toString()));
    server.addAll(List.of("-D", HOME + "/" + DrillCopy.DATA));
    lines.add(server.stream().map(PostgresPrograms::shellWord).collect(joining(" ")) + "; exit");
    return PREAMBLE + String.join("\n", lines) + "\n";
  }

  /** The system's directories, and the one in which PostgreSQL is installed. */
  private static List<Path> visibleDirectories(Path bin) {
    List<Path> visible = new ArrayList<>();
    SYSTEM_DIRECTORIES.stream().map(Path::of).filter(Files::isDirectory).forEach(visible::add);
    if (visible.stream().noneMatch(bin::startsWith)) {
      visible.add(HostFiles.directoryOf(bin));
    }
    return visible;
  }

  /**
   * The copy's tablespaces, by the paths that the standby's have. Replaying CREATE TABLESPACE
   * points the link at that path again, so in the sandbox it must lead to the copy too.
   */
  private Map<Path, Path> tablespaces(Deadline deadline) {
    Map<Path, Path> places = new TreeMap<>();
    for (String entry : ExternalDir.tablespaceLinks(standby.directory())) {
      Path link = standby.directory().path().resolve(entry);
      Path own = copy.path().resolve(DrillCopy.TABLESPACES).resolve(link.getFileName());
      try {
        Path location = link.resolveSibling(Files.readSymbolicLink(link)).normalize();
        if (Files.isDirectory(location)) {
          // It is missing if the tablespace was created during the copy.
          new FileTools(standby.programs(), deadline).makeDirectory(own);
          places.put(location, own);
        }
      } catch (IOException e) {
        throw new DeviceException("cannot read " + link + ": " + e);
      }
    }
    return places;
  }

  private static Stream<Path> socketsOfHost() {
    return ProcessTable.read(ProcessHandle.current().pid(), "net/unix")
        .lines()
        .filter(line -> line.matches("[^/@]* /[ -~]+"))
        .map(line -> Path.of(line.substring(line.indexOf('/'))))
        .distinct()
        .filter(Files::exists)
        .map(MountTable::resolved);
  }

  private static String inside(Path path) {
    return shellWord(ROOT + path);
  }
}
