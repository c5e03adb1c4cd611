package io.fenceline.drivers.postgres;

import static io.fenceline.driver.WorkloadProblem.Kind.CANNOT_RESTART;

import io.fenceline.driver.ConfigurationException;
import io.fenceline.driver.Deadline;
import io.fenceline.driver.DeviceException;
import io.fenceline.driver.WorkloadProblem;
import io.fenceline.drivers.support.DeviceText;
import io.fenceline.drivers.support.NoAnswerException;
import io.fenceline.drivers.support.Pem;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** The part of {@link StartCheck} that looks at the files which a start would open. */
final class StartFilesCheck {
  private final PostgresInstance instance;
  private final Path dataDir;
  private final ConfiguredSettings settings;
  private final Deadline deadline;

  StartFilesCheck(PostgresInstance instance, ConfiguredSettings settings, Deadline deadline) {
    this.instance = instance;
    this.dataDir = instance.directory().path();
    this.settings = settings;
    this.deadline = deadline;
  }

  Optional<WorkloadProblem> dataDirectoryMode() {
    return (attribute(dataDir, "unix:mode") & 0027) == 0
        ? Optional.empty()
        : Optional.of(problem(dataDir + " must have mode 0700 or 0750", "chmod 0700 " + dataDir));
  }

  List<WorkloadProblem> problems() {
    List<WorkloadProblem> problems = new ArrayList<>(missingLibraries());
    if (instance.directory().has("recovery.conf")) {
      problems.add(
          problem(
              "PostgreSQL refuses to start while " + dataDir.resolve("recovery.conf") + " exists",
              "move its settings to postgresql.conf, and delete it"));
    }
    if (settings.isOnAfterRestart("ssl")) {
      List<WorkloadProblem> unreadable =
          Stream.of(
                  "ssl_cert_file",
                  "ssl_key_file",
                  "ssl_ca_file",
                  "ssl_crl_file",
                  "ssl_dh_params_file")
              .flatMap(name -> unreadable(name).stream())
              .toList();
      problems.addAll(unreadable);
      if (unreadable.isEmpty()) {
        keyMode().or(this::keyOfCertificate).ifPresent(problems::add);
      }
    }
    for (String socket :
        ConfiguredSettings.items(settings.afterRestart("unix_socket_directories"))) {
      // A name that begins with @ is in the abstract namespace, and has no directory.
      if (!socket.startsWith("@") && !ownerMay("-w", dataDir.resolve(socket))) {
        problems.add(
            problem(
                "PostgreSQL cannot write to " + socket + ", which unix_socket_directories names",
                "create the directory for the server's user, or correct the setting"));
      }
    }
    Path logs = dataDir.resolve(settings.afterRestart("log_directory"));
    // The server creates the directory itself, but not its parent.
    if (settings.isOnAfterRestart("logging_collector")
        && !ownerMay("-w", Files.exists(logs) ? logs : logs.resolve("..").normalize())) {
      problems.add(
          problem(
              "PostgreSQL cannot write to its log_directory " + logs,
              "create the directory for the server's user, or correct the setting"));
    }
    return problems;
  }

  private List<WorkloadProblem> missingLibraries() {
    List<String> libraries =
        ConfiguredSettings.items(settings.afterRestart("shared_preload_libraries"));
    if (libraries.isEmpty()) {
      return List.of();
    }
    String libdir =
        instance.server().value("select setting from pg_config where name = 'PKGLIBDIR'", deadline);
    return libraries.stream()
        .filter(library -> placesOf(library, libdir).noneMatch(Files::isRegularFile))
        .map(
            library ->
                problem(
                    "shared_preload_libraries names " + library + ", which is not installed",
                    "install its package, or remove it from shared_preload_libraries"))
        .toList();
  }

  private Stream<Path> placesOf(String library, String libdir) {
    Stream<String> names =
        library.contains("/")
            ? Stream.of(library)
            : Stream.of(settings.afterRestart("dynamic_library_path").split(":", -1))
                .map(directory -> directory + "/" + library);
    return names
        .map(name -> name.replace("$libdir", libdir))
        .flatMap(name -> Stream.of(name, name + ".so"))
        .map(dataDir::resolve);
  }

  private Optional<WorkloadProblem> unreadable(String setting) {
    String name = settings.afterRestart(setting);
    Path file = dataDir.resolve(name);
    return name.isEmpty() || (file.toFile().length() > 0 && ownerMay("-r", file))
        ? Optional.empty()
        : Optional.of(
            problem(
                "ssl is on, and its %s %s is missing, empty or unreadable".formatted(setting, file),
                "restore the file, and let the server's user read it: namei -l " + file));
  }

  private Optional<WorkloadProblem> keyMode() {
    Path key = dataDir.resolve(settings.afterRestart("ssl_key_file"));
    int owner = attribute(key, "unix:uid");
    int mode = attribute(key, "unix:mode");
    return (owner == 0
            ? (mode & 0037) == 0
            : owner == instance.directory().ownerId() && (mode & 0077) == 0)
        ? Optional.empty()
        : Optional.of(
            problem(
                "the TLS key %s must belong to the server's user with mode 0600, or to root with mode 0640"
                    .formatted(key),
                "chown %s %s && chmod 0600 %2$s"
                    .formatted(instance.programs().ownerName(deadline), key)));
  }

  /** A renewal may have replaced only one of the two files. An encrypted key is not tried. */
  private Optional<WorkloadProblem> keyOfCertificate() {
    Path certificate = dataDir.resolve(settings.afterRestart("ssl_cert_file"));
    Path key = dataDir.resolve(settings.afterRestart("ssl_key_file"));
    if (!settings.afterRestart("ssl_passphrase_command").isEmpty()) {
      return Optional.empty();
    }
    try {
      Pem.identity(
          readAsOwner(certificate), certificate.toString(), readAsOwner(key), key.toString());
      return Optional.empty();
    } catch (ConfigurationException e) {
      return Optional.of(problem(DeviceText.messageOf(e), "install a certificate and its own key"));
    }
  }

  /** The server's user chooses the path, so a node that is root does not open it itself. */
  private String readAsOwner(Path file) {
    return instance.programs().runFileTool(deadline, "cat", file.toString());
  }

  /** Asks as the server's user, whose groups and access lists decide. */
  private boolean ownerMay(String test, Path file) {
    try {
      instance.programs().runFileTool(deadline, "test", test, file.toString());
      return true;
    } catch (NoAnswerException e) {
      throw e;
    } catch (DeviceException denied) {
      return false;
    }
  }

  private static int attribute(Path file, String name) {
    try {
      return (Integer) Files.getAttribute(file, name);
    } catch (IOException e) {
      throw new DeviceException("cannot read " + file + ": " + e);
    }
  }

  private static WorkloadProblem problem(String cause, String fix) {
    return new WorkloadProblem(CANNOT_RESTART, DeviceText.quote(cause), DeviceText.quote(fix));
  }
}
