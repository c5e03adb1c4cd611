package io.fenceline.drivers.postgres;

import static java.util.stream.Collectors.joining;

import com.sun.security.auth.module.UnixSystem;
import io.fenceline.driver.ConfigurationException;
import io.fenceline.driver.Deadline;
import io.fenceline.drivers.support.Subprocess;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Runs programs as the data directory's owner, and finds the PostgreSQL programs of the directory's
 * version.
 */
final class PostgresPrograms {
  private static final String SET_LIMITS =
      "for limit in $1; do prlimit --pid=$$ \"$limit\" 2>/dev/null; done; shift; exec \"$@\"";

  private final DataDirectory directory;
  private volatile @Nullable Account account;
  private volatile @Nullable Installation installation;

  private record Account(int id, String name, String home, List<String> prefix) {}

  private record Installation(String version, Path bin) {}

  PostgresPrograms(DataDirectory directory) {
    this.directory = directory;
  }

  Subprocess postgres(String program, List<String> arguments, Deadline deadline) {
    Path file = bin(deadline).resolve(program);
    if (!Files.isExecutable(file)) {
      throw new ConfigurationException(file + " is missing");
    }
    return asOwner(file, arguments, deadline).env("PGDATA", directory.path().toString());
  }

  /**
   * pg_ctl, with the environment and limits that the server last had. The environment is set only
   * after root has become the owner, who controls it, and it is sent on standard input because it
   * may hold secrets. A limit that the node may not raise stays as it is.
   */
  Subprocess pgCtlAsBefore(LastStart last, List<String> arguments, Deadline deadline) {
    if (last.environment().isEmpty() && last.limits().isEmpty()) {
      return postgres("pg_ctl", arguments, deadline);
    }
    List<String> limits = new ArrayList<>(last.limits());
    limits.removeAll(LastStart.limitsOf(ProcessHandle.current().pid()));
    List<String> words =
        new ArrayList<>(List.of("/bin/sh", "-c", SET_LIMITS, "sh", String.join(" ", limits)));
    words.addAll(account(deadline).prefix());
    words.addAll(
        List.of(
            required("env").toString(),
            "-i",
            "/bin/sh",
            "-s",
            "--",
            bin(deadline).resolve("pg_ctl").toString()));
    words.addAll(arguments);
    String exports =
        Stream.concat(last.environment().stream(), Stream.of("PGDATA=" + directory.path()))
            .map(variable -> "command export " + shellWord(variable) + "\n")
            .collect(joining());
    return new Subprocess("pg_ctl", words).input(exports + "exec \"$@\" </dev/null\n");
  }

  static String shellWord(String text) {
    return "'" + text.replace("'", "'\\''") + "'";
  }

  /**
   * A client such as psql. The connection string follows the given option, and the password goes in
   * the environment.
   */
  Subprocess client(
      String program, String option, Conninfo server, List<String> arguments, Deadline deadline) {
    Subprocess command =
        postgres(program, withServer(arguments, option, server), deadline).env("LC_ALL", "C");
    server.get("password").ifPresent(password -> command.secretEnv("PGPASSWORD", password));
    return command;
  }

  /**
   * As {@link #client}, under a shell script that gets the client's command line as its arguments.
   * If the node dies, the script gets SIGTERM, so that it can end what the client has forked.
   */
  Subprocess clientInShell(
      String script,
      String program,
      String option,
      Conninfo server,
      List<String> arguments,
      Deadline deadline) {
    List<String> words =
        new ArrayList<>(
            List.of(
                "--pdeathsig=TERM",
                "/bin/sh",
                "-c",
                script,
                "sh",
                bin(deadline).resolve(program).toString()));
    words.addAll(withServer(arguments, option, server));
    Subprocess command = asOwner(required("setpriv"), words, deadline).env("LC_ALL", "C");
    server.get("password").ifPresent(password -> command.secretEnv("PGPASSWORD", password));
    return command;
  }

  /** As {@link #client}, for a psql that outlasts the call. */
  ProcessBuilder longRunningPsql(Conninfo server, List<String> arguments, Deadline deadline) {
    Account owner = account(deadline);
    List<String> words = new ArrayList<>(owner.prefix());
    words.add(bin(deadline).resolve("psql").toString());
    words.addAll(withServer(arguments, "--dbname", server));
    ProcessBuilder builder = new ProcessBuilder(words).directory(new File("/"));
    builder.environment().clear();
    builder.environment().putAll(Map.of("HOME", owner.home(), "LC_ALL", "C"));
    // A password that cannot be passed on fails the login, and a run of client() then says why.
    server
        .get("password")
        .filter(password -> password.indexOf(0) < 0)
        .ifPresent(password -> builder.environment().put("PGPASSWORD", password));
    return builder;
  }

  /**
   * Sets application_name. With the standby's own name, the primary could count this client as a
   * synchronous standby.
   */
  private static List<String> withServer(List<String> arguments, String option, Conninfo server) {
    return Stream.concat(
            arguments.stream(),
            Stream.of(option + "=" + server.with("application_name", "fenceline")))
        .toList();
  }

  /** Runs one of the system's file tools, which must succeed, and returns its output. */
  String runFileTool(Deadline deadline, String program, String... arguments) {
    return asOwner(required(program), List.of(arguments), deadline).run(deadline).orThrow();
  }

  /** A shell script, with its arguments. */
  Subprocess shell(String script, List<String> arguments, Deadline deadline) {
    List<String> words = new ArrayList<>(List.of("-c", script, "sh"));
    words.addAll(arguments);
    return asOwner(Path.of("/bin/sh"), words, deadline);
  }

  /** setpriv and the options with which it runs a program as the owner. */
  List<String> ownerPrefix(Deadline deadline) {
    return account(deadline).prefix();
  }

  /**
   * For the doctor. A check runs only some of these programs, so a missing one would otherwise show
   * only when it was needed.
   */
  void requireAll(Deadline deadline) {
    Path bin = bin(deadline);
    for (String program :
        List.of(
            "psql", "postgres", "pg_controldata", "pg_rewind", "pg_basebackup", "pg_receivewal")) {
      if (!Files.isExecutable(bin.resolve(program))) {
        throw new ConfigurationException(program + " is not beside pg_ctl, in " + bin);
      }
    }
  }

  String ownerName(Deadline deadline) {
    return account(deadline).name();
  }

  Path ownerHome(Deadline deadline) {
    return Path.of(account(deadline).home());
  }

  private Subprocess asOwner(Path program, List<String> arguments, Deadline deadline) {
    Account owner = account(deadline);
    List<String> words = new ArrayList<>(owner.prefix());
    words.add(program.toString());
    words.addAll(arguments);
    return new Subprocess(program.getFileName().toString(), words)
        .env("HOME", owner.home())
        .env("USER", owner.name())
        .env("LOGNAME", owner.name());
  }

  private Account account(Deadline deadline) {
    int id = directory.ownerId();
    Account known = account;
    if (known == null || known.id() != id) {
      known = lookUp(id, deadline);
      account = known;
    }
    return known;
  }

  private Account lookUp(int id, Deadline deadline) {
    long self = new UnixSystem().getUid();
    if (id == 0) {
      throw new ConfigurationException(
          directory.path() + " belongs to root, and PostgreSQL does not run as root");
    }
    if (self != 0 && self != id) {
      throw new ConfigurationException(
          directory.path() + " belongs to user " + id + ": run the node as that user, or as root");
    }
    String[] entry =
        new Subprocess(
                "getent", List.of(required("getent").toString(), "passwd", String.valueOf(id)))
            .run(deadline)
            .out()
            .split(":", -1);
    boolean listed = entry.length >= 6;
    // --pdeathsig kills the program if the node dies. Otherwise a pg_rewind could still be writing
    // during the next attempt.
    List<String> prefix =
        new ArrayList<>(List.of(required("setpriv").toString(), "--pdeathsig=KILL"));
    if (self == 0) {
      prefix.addAll(
          List.of(
              "--reuid=" + id,
              "--regid=" + (listed ? entry[3] : String.valueOf(directory.groupId())),
              listed ? "--init-groups" : "--clear-groups"));
    }
    return new Account(
        id, listed ? entry[0] : "postgres", listed ? entry[5] : "/", List.copyOf(prefix));
  }

  Path bin(Deadline deadline) {
    String version = directory.version();
    Installation known = installation;
    if (known == null || !known.version().equals(version)) {
      Path debian = Path.of("/usr/lib/postgresql", version, "bin");
      Path redHat = Path.of("/usr/pgsql-" + version, "bin");
      Path bin =
          Stream.of(
                  serverProgram().stream().map(server -> server.resolveSibling("pg_ctl")),
                  Subprocess.onPath("pg_ctl"),
                  Stream.of(debian.resolve("pg_ctl"), redHat.resolve("pg_ctl")))
              .flatMap(programs -> programs)
              .flatMap(program -> realDirectoryOf(program).stream())
              .filter(home -> isVersion(home, version, deadline))
              .findFirst()
              .orElseThrow(
                  () ->
                      new ConfigurationException(
                          "PostgreSQL "
                              + version
                              + "'s pg_ctl is not on the node's PATH, in "
                              + debian
                              + " or in "
                              + redHat));
      known = new Installation(version, bin);
      installation = known;
    }
    return known.bin();
  }

  /** The program with which the server was last started, wherever that is installed. */
  private Optional<Path> serverProgram() {
    return directory
        .read("postmaster.opts")
        .map(line -> line.split(" \"|\n", 2)[0])
        .filter(program -> program.matches("/[ -~]+"))
        .map(Path::of);
  }

  private boolean isVersion(Path bin, String version, Deadline deadline) {
    String said =
        asOwner(bin.resolve("pg_ctl"), List.of("--version"), deadline).run(deadline).out();
    return said.matches("(?s).*\\(PostgreSQL\\) " + version + "\\D.*");
  }

  /**
   * The directory that a program is in once links are resolved, where the other PostgreSQL programs
   * are too.
   */
  private static Optional<Path> realDirectoryOf(Path program) {
    try {
      return Optional.ofNullable(program.toRealPath().getParent());
    } catch (IOException missing) {
      return Optional.empty();
    }
  }

  private static Path required(String program) {
    return Stream.concat(
            Subprocess.onPath(program),
            Stream.of(Path.of("/usr/bin", program)).filter(Files::isExecutable))
        .findFirst()
        .orElseThrow(() -> new ConfigurationException(program + " is not on the node's PATH"));
  }
}
