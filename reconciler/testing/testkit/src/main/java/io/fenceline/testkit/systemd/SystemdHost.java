package io.fenceline.testkit.systemd;

import static org.awaitility.Awaitility.await;

import io.fenceline.testkit.Services;
import io.fenceline.testkit.netns.DirectoryCleaner;
import io.fenceline.testkit.netns.Namespaces;
import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.Callable;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A Debian host with systemd as its first process, and with PostgreSQL, etcd and Java installed but
 * not set up. Its disk is an overlay on the {@link DebianRoot}, and only that outlasts a power cut.
 * Each boot runs inside {@link Namespaces}, so its processes and mounts end with this JVM.
 */
public class SystemdHost implements AutoCloseable {
  /** Where a host sees its {@link #shared} directory. */
  public static final String SHARED = "/srv/shared";

  private static final Duration TIMEOUT = Duration.ofMinutes(5);

  /**
   * The host gets a cgroup2 tree of its own, as on Debian, whatever layout this machine has. The
   * root's own systemd-nspawn is used, because installing one would upgrade this machine's systemd.
   */
  private static final String BOOT =
      """
      root=$1 directory=$2 cgroup=$3 shared=$4 name=$5
      # systemd-nspawn takes the cgroup of process 1 for the root of the tree.
      for pid in 1 $$; do echo $pid >"$cgroup/cgroup.procs"; done
      cd "$directory"
      mount -t overlay overlay -o "lowerdir=$root,upperdir=disk,workdir=work" root
      exec unshare --cgroup sh -ec '
        mount -t tmpfs cgroup /sys/fs/cgroup && mount -t cgroup2 cgroup /sys/fs/cgroup
        LD_LIBRARY_PATH=$(echo "$0"/usr/lib/*/systemd) exec "$0/usr/bin/systemd-nspawn" "$@"' \\
        "$root" --boot --directory=root --machine="$name" --bind="$shared" --console=passive \\
        --register=no --keep-unit --settings=no --link-journal=no --resolv-conf=off --timezone=off \\
        --capability=CAP_NET_ADMIN --drop-capability=CAP_SYS_BOOT
      """;

  /** Like a login, a command is in no service's cgroup and has none of the test's variables. */
  private static final String ENTER =
      """
      echo 0 >'%s/cgroup.procs' || exit
      exec nsenter --target %d --mount --uts --ipc --net --pid --cgroup --root --wd \\
        setpriv --bounding-set=-sys_boot,-sys_time,-sys_module,-sys_rawio \\
        env -i HOME=/root LANG=C.UTF-8 PATH=/usr/local/bin:/usr/sbin:/usr/bin "$@"
      """;

  private final String name;
  private final Path root = DebianRoot.path();
  private final DirectoryCleaner cleaner = new DirectoryCleaner();
  private final Path directory = cleaner.newDirectory();
  private final Path shared;
  private final Path cgroups;
  private volatile @Nullable Boot running;
  private int boots;
  private @Nullable String classPath;

  private record Boot(Namespaces machine, Path cgroup) {}

  /** A host that is off, and shares a directory with the test alone. */
  public SystemdHost(String name) {
    this(name, null);
  }

  /** A host that is off. Several hosts may share one directory. */
  public SystemdHost(String name, @Nullable Path shared) {
    this.name = name;
    this.shared = shared == null ? directory.resolve("shared") : shared;
    cgroups = ownCgroup().resolve(directory.getFileName());
    cleaner.adopt(cgroups);
    Stream.of(disk().resolve("etc"), directory.resolve("work"), directory.resolve("root"))
        .forEach(SystemdHost::makeDirectory);
    makeDirectory(this.shared);
    save(disk().resolve("etc/machine-id"), UUID.randomUUID().toString().replace("-", "") + "\n");
    save(disk().resolve("etc/hostname"), name + "\n");
    save(disk().resolve("etc/hosts"), "127.0.0.1 localhost " + name + "\n");
    refuseCommands();
  }

  public String name() {
    return name;
  }

  /** The major version of the PostgreSQL that is installed. */
  public final String postgresVersion() {
    try (Stream<Path> versions = Files.list(root.resolve("usr/lib/postgresql"))) {
      return versions.findFirst().orElseThrow().getFileName().toString();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** The test's side of {@link #SHARED}. */
  public Path shared() {
    return shared;
  }

  /** The files that the host has written, to be read even while it is off. */
  public Path disk() {
    return directory.resolve("disk");
  }

  public boolean isUp() {
    return running != null;
  }

  /** Boots with loopback as its only network, and waits until every unit has started or failed. */
  public void boot() {
    powerOn(Namespaces.create());
    awaitBooted();
  }

  /** Begins a boot on this machine's network, and returns once commands can be run. */
  public synchronized void powerOn(Namespaces machine) {
    if (isUp()) {
      throw new IllegalStateException(name + " is already up");
    }
    Path cgroup = makeDirectory(cgroups.resolve("boot-" + ++boots));
    running = new Boot(machine, cgroup);
    Path log = directory.resolve("nspawn.log");
    List<String> words = new ArrayList<>(List.of("sh", "-ec", BOOT, "boot"));
    Stream.of(root, directory, cgroup, shared + ":" + SHARED, name)
        .forEach(word -> words.add(word.toString()));
    machine.daemon(log, words);
    waitUntil(
        "systemd's start",
        () -> {
          if (machine.daemons().findAny().isEmpty()) {
            throw Services.missing("systemd-nspawn does not run here: " + Files.readString(log));
          }
          return systemd(cgroup).isPresent();
        });
    Path commands = makeDirectory(cgroup.resolve("payload/commands"));
    save(entrance(), ENTER.formatted(commands, systemd(cgroup).orElseThrow()));
  }

  /** Waits until every unit of the boot has started or failed. */
  public void awaitBooted() {
    waitUntil(
        "the end of the boot",
        () -> attempt("systemctl is-system-running --wait").output().matches("running|degraded"));
  }

  /** Kills every process at once. Unlike a real power cut, it loses no unsynced data. */
  public synchronized void cutPower() {
    Boot boot = running;
    if (boot != null) {
      refuseCommands();
      boot.machine().close();
      // The disk stays mounted until the last command has ended.
      Path events = boot.cgroup().resolve("cgroup.events");
      waitUntil("the last process's end", () -> Files.readString(events).contains("populated 0"));
      running = null;
    }
  }

  /** Stops every unit in order, and returns when only {@link #cutPower} is left to do. */
  public void shutDown() {
    Boot boot = running;
    if (boot != null) {
      attempt("systemctl start --no-block poweroff.target");
      waitUntil("the shutdown", () -> boot.machine().daemons().findAny().isEmpty());
    }
  }

  /** Runs a bash script as root, and returns its output. Every command in it must succeed. */
  public String sh(String script, String... arguments) {
    return attempt(script, arguments).orThrow();
  }

  /** Runs a bash script as root, up to its first command that fails. */
  public CommandResult attempt(String script, String... arguments) {
    List<String> words = command("bash", "-euo", "pipefail", "-c", script, name);
    words.addAll(List.of(arguments));
    return CommandResult.of(name + ": " + script, words, directory, TIMEOUT);
  }

  /** Writes a file, and the directories above it. */
  public void write(String file, String text) {
    sh("mkdir -p \"${1%/*}\"; printf %s \"$2\" >\"$1\"", file, text);
  }

  /** A property of a unit, such as {@code MainPID} or {@code ActiveState}. */
  public String unitProperty(String unit, String property) {
    return sh("systemctl show --value --property \"$2\" \"$1\"", unit, property);
  }

  /** The command line that runs these words on the host as root, in whichever boot it then is. */
  public List<String> command(String... words) {
    List<String> line = new ArrayList<>(List.of("sh", entrance().toString()));
    line.addAll(List.of(words));
    return line;
  }

  /** Words that run a class of this JVM's class path on the host, for a script or a unit. */
  public synchronized String java(Class<?> main) {
    if (classPath == null) {
      List<String> copies = new ArrayList<>();
      makeDirectory(shared.resolve(name + "-classes"));
      for (String entry : System.getProperty("java.class.path").split(File.pathSeparator, -1)) {
        if (!entry.isEmpty() && Files.exists(Path.of(entry))) {
          String copy = name + "-classes/" + copies.size();
          runOutside("cp", "-RL", entry, shared.resolve(copy).toString()).orThrow();
          copies.add(SHARED + "/" + copy);
        }
      }
      classPath = String.join(":", copies);
    }
    return "/usr/bin/java -XX:TieredStopAtLevel=1 -XX:+UseSerialGC -cp %s '%s'"
        .formatted(classPath, main.getName());
  }

  /** The journal of every boot, even while the host is off. */
  public String journal() {
    String program = Services.program("journalctl", "systemd").toString();
    Path files = disk().resolve("var/log/journal");
    return runOutside(program, "--directory=" + files, "--output=short-iso-precise").output();
  }

  @Override
  public void close() {
    try (cleaner) {
      cutPower();
    }
  }

  private CommandResult runOutside(String... words) {
    return CommandResult.of(String.join(" ", words), List.of(words), directory, TIMEOUT);
  }

  private Path entrance() {
    return directory.resolve("enter");
  }

  private void refuseCommands() {
    save(entrance(), "echo " + name + " is off >&2; exit 255\n");
  }

  private void waitUntil(String what, Callable<Boolean> condition) {
    await(what + " on " + name)
        .atMost(TIMEOUT)
        .pollInSameThread()
        .pollInterval(Duration.ofMillis(20))
        .until(condition);
  }

  /** The pid of the host's systemd on this machine, once it listens for systemctl. */
  private static Optional<Long> systemd(Path cgroup) {
    try {
      return Files.readAllLines(cgroup.resolve("payload/init.scope/cgroup.procs")).stream()
          .map(Long::valueOf)
          .filter(pid -> Files.exists(Path.of("/proc/" + pid + "/root/run/systemd/private")))
          .filter(SystemdHost::isFirstProcess)
          .findFirst();
    } catch (IOException notYet) {
      return Optional.empty();
    }
  }

  private static boolean isFirstProcess(long pid) {
    try {
      return Files.readAllLines(Path.of("/proc/" + pid + "/status")).stream()
          .anyMatch(line -> line.matches("NSpid:.*\\s1"));
    } catch (IOException ended) {
      return false;
    }
  }

  /** Below this JVM's cgroup, the hosts stay within any limits that the tests were given. */
  static Path ownCgroup() {
    Path mount =
        Stream.of(Path.of("/sys/fs/cgroup"), Path.of("/sys/fs/cgroup/unified"))
            .filter(each -> Files.isWritable(each.resolve("cgroup.subtree_control")))
            .findFirst()
            .orElseThrow(() -> Services.missing("a host with systemd needs a writable cgroup2"));
    try (Stream<String> lines = Files.lines(Path.of("/proc/self/cgroup"))) {
      String own = lines.filter(line -> line.startsWith("0::/")).findFirst().orElseThrow();
      return mount.resolve(own.substring("0::/".length()));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static Path makeDirectory(Path path) {
    try {
      return Files.setPosixFilePermissions(
          Files.createDirectories(path), PosixFilePermissions.fromString("rwxr-xr-x"));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Replaces the file at once, so that no command starts from half an entrance script. */
  private static void save(Path file, String text) {
    try {
      Path next = Files.writeString(file.resolveSibling(file.getFileName() + ".new"), text);
      Files.move(next, file, StandardCopyOption.ATOMIC_MOVE);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
