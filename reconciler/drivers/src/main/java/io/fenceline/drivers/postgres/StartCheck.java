package io.fenceline.drivers.postgres;

import static io.fenceline.driver.WorkloadProblem.Kind.CANNOT_RESTART;

import io.fenceline.driver.ConfigurationException;
import io.fenceline.driver.Deadline;
import io.fenceline.driver.DeviceException;
import io.fenceline.driver.WorkloadProblem;
import io.fenceline.drivers.support.DeviceJson;
import io.fenceline.drivers.support.DeviceText;
import io.fenceline.drivers.support.HostFiles;
import io.fenceline.drivers.support.NoAnswerException;
import io.fenceline.drivers.support.Subprocess;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/**
 * Finds what would keep a running server from starting again where the plan expects it. A setting
 * that only waits for a restart is no problem. It changes nothing, and throws if the server does
 * not answer.
 */
final class StartCheck {
  /** The error and the value may quote a password, so only the place and the name are read. */
  private static final String CONFIG_ERRORS =
      """
      select json_build_object('errors', json_agg(json_build_object('file', f.sourcefile, 'line', f.sourceline,
          'name', s.name, 'permit', f.error like '%fenceline-must-permit%')
        order by f.sourcefile is null, s.pending_restart is true, f.seqno))
      from pg_file_settings f left join pg_settings s on lower(s.name) = lower(f.name)
      where f.error is not null""";

  /** A rule that has an error and a type, such as hostssl while ssl is off, is only a warning. */
  private static final String HBA_ERRORS =
      """
      select count(*), min(coalesce(to_jsonb(r) ->> 'file_name', current_setting('hba_file')) || ' line ' || line_number)
        filter (where error is not null and type is null)
      from pg_hba_file_rules r""";

  private static final String IDENT_ERRORS =
      """
      select min(coalesce(to_jsonb(r) ->> 'file_name', current_setting('ident_file')) || ' line ' || line_number)
      from pg_ident_file_mappings r where error is not null""";

  private static final Pattern MEMORY = Pattern.compile("(?:Mem|Swap)Total: +(\\d+) kB");

  private final PostgresInstance instance;
  private final Deadline deadline;
  private final boolean isStandby;
  private final ConfiguredSettings settings;
  private final List<WorkloadProblem> problems = new ArrayList<>();

  private StartCheck(PostgresInstance instance, Deadline deadline) {
    this.instance = instance;
    this.deadline = deadline;
    // Fails if the port leads to another data directory's server.
    this.isStandby = instance.server().state(deadline).inRecovery();
    this.settings = ConfiguredSettings.read(instance.server(), deadline);
  }

  static List<WorkloadProblem> inPresentRole(PostgresInstance instance, Deadline deadline) {
    return new StartCheck(instance, deadline).run(false);
  }

  /** Includes all that {@link #inPresentRole} finds. */
  static List<WorkloadProblem> asStandby(PostgresInstance instance, Deadline deadline) {
    return new StartCheck(instance, deadline).run(true);
  }

  private List<WorkloadProblem> run(boolean asStandby) {
    try {
      instance.programs().requireAll(deadline);
    } catch (ConfigurationException e) {
      add(DeviceText.messageOf(e), "install PostgreSQL's server and client packages again");
      return problems;
    }
    StartFilesCheck files = new StartFilesCheck(instance, settings, deadline);
    // The postgres program refuses a directory with the wrong mode, whatever its configuration is.
    files.dataDirectoryMode().ifPresentOrElse(problems::add, this::checkConfiguration);
    checkClientAuthentication();
    problems.addAll(files.problems());
    instance.postmaster().unit().obstacle(deadline).ifPresent(problems::add);
    checkAddress();
    checkCombinations();
    if (asStandby || isStandby) {
      checkStandbySettings();
    }
    if (isStandby) {
      checkLimits();
    }
    return problems;
  }

  /**
   * pg_file_settings gives the same error for a bad value as for a good one that needs a restart.
   * So the postgres program decides, by reading the files as it would at a start.
   */
  private void checkConfiguration() {
    JsonNode error =
        DeviceJson.object(instance.server().value(CONFIG_ERRORS, deadline))
            .orElseThrow(() -> new DeviceException("cannot read pg_file_settings"))
            .path("errors")
            .path(0);
    // The driver writes a missing start permit before it starts the server.
    if (error.isMissingNode() || error.path("permit").asBoolean()) {
      return;
    }
    if (askPostgres("port").exit() == 0) {
      checkSharedBuffers();
      return;
    }
    String place =
        error.hasNonNull("file")
            ? error.path("file").asString() + " line " + error.path("line").asString()
            : settings.now("config_file");
    add(
        error.hasNonNull("name")
            ? place + " has an invalid value for " + error.path("name").asString()
            : place + " has an error",
        "correct the file; this shows the error: select * from pg_file_settings where error is not null");
  }

  /** The kernel refuses shared memory that is larger than all of its memory and swap. */
  private void checkSharedBuffers() {
    if (!settings.pendingRestart().contains("shared_buffers")) {
      return;
    }
    long bytes =
        Long.parseLong(askPostgres("shared_buffers").orThrow().strip())
            * Long.parseLong(settings.now("block_size"));
    long memory =
        MEMORY
            .matcher(HostFiles.read(Path.of("/proc/meminfo")).orElse(""))
            .results()
            .mapToLong(line -> 1024 * Long.parseLong(line.group(1)))
            .sum();
    if (memory > 0 && bytes > memory) {
      add(
          "shared_buffers would become %s, and the host has %s of memory"
              .formatted(DiskCheck.size(bytes), DiskCheck.size(memory)),
          "lower shared_buffers");
    }
  }

  /** Prints the value that a setting would have after a start. It does not start a server. */
  private Subprocess.Result askPostgres(String setting) {
    List<String> arguments = List.of("-C", setting, "--config-file=" + settings.now("config_file"));
    return instance.programs().postgres("postgres", arguments, deadline).run(deadline);
  }

  private void checkClientAuthentication() {
    String file = settings.now("hba_file");
    try {
      List<String> hba = instance.server().psql(deadline).query(deadline, HBA_ERRORS);
      if (hba.get(0).equals("0")) {
        add(file + " has no rules", "restore the file");
      } else if (!hba.get(1).isEmpty()) {
        add(
            hba.get(1) + " has an error",
            "correct the file; this shows the error: select * from pg_hba_file_rules where error is not null");
      }
      if (Integer.parseInt(instance.directory().version()) >= 15) {
        checkUserMaps();
      }
    } catch (NoAnswerException e) {
      throw e;
    } catch (DeviceException e) {
      add("PostgreSQL cannot read " + file, "restore the file, its owner and its mode");
    }
  }

  /** The server starts without its user maps, but then refuses every login that needs one. */
  private void checkUserMaps() {
    String usesMaps =
        "select exists (select from pg_hba_file_rules, unnest(options) o where o like 'map=%')";
    if (instance.server().value(usesMaps, deadline).equals("f")) {
      return;
    }
    String place = instance.server().value(IDENT_ERRORS, deadline);
    if (!place.isEmpty()) {
      add(
          place + " has an error, so no user map would be loaded",
          "correct the file; this shows the error: select * from pg_ident_file_mappings where error is not null");
    }
  }

  private void checkAddress() {
    long port = settings.numberAfterRestart("port");
    if (port != instance.settings().port()) {
      add(
          "port would become %d, and with.port is %d".formatted(port, instance.settings().port()),
          "set port back to " + instance.settings().port());
    }
    String before = settings.now("listen_addresses");
    String after = settings.afterRestart("listen_addresses");
    if (before.equals(after)) {
      return;
    }
    Optional<String> host = instance.settings().values().optionalText("host");
    boolean lost =
        host.isPresent()
            ? listensAt(before, host.get()) && !listensAt(after, host.get())
            : listensBeyondLoopback(before) && !listensBeyondLoopback(after);
    if (lost) {
      add(
          "listen_addresses would become '%s', where other sites cannot reach it".formatted(after),
          "add " + host.orElse("this host's address") + " to listen_addresses");
    }
  }

  private static boolean listensAt(String list, String host) {
    List<InetAddress> listening = addresses(list);
    return listening.stream().anyMatch(InetAddress::isAnyLocalAddress)
        || !Collections.disjoint(listening, resolve(host));
  }

  private static boolean listensBeyondLoopback(String list) {
    return addresses(list).stream().anyMatch(address -> !address.isLoopbackAddress());
  }

  private static List<InetAddress> addresses(String list) {
    return ConfiguredSettings.items(list).stream()
        .flatMap(name -> resolve(name.equals("*") ? "0.0.0.0" : name).stream())
        .toList();
  }

  private static List<InetAddress> resolve(String name) {
    try {
      return List.of(InetAddress.getAllByName(name));
    } catch (UnknownHostException e) {
      return List.of();
    }
  }

  /** Values that are valid one by one, and that the server refuses together. */
  private void checkCombinations() {
    if (settings.afterRestart("wal_level").equalsIgnoreCase("minimal")) {
      add("wal_level would become minimal, which allows no replication", "set wal_level = replica");
    }
    long reserved =
        Stream.of("superuser_reserved_connections", "reserved_connections")
            .filter(name -> !settings.now(name).isEmpty())
            .mapToLong(settings::numberAfterRestart)
            .sum();
    if (settings.numberAfterRestart("max_connections") <= reserved) {
      add(
          "max_connections would not be above the " + reserved + " reserved connections",
          "raise max_connections");
    }
    if (settings.pendingRestart().contains("wal_level")
        && !settings.afterRestart("wal_level").equalsIgnoreCase("logical")
        && instance
            .server()
            .value(
                "select exists (select from pg_replication_slots where slot_type = 'logical')",
                deadline)
            .equals("t")) {
      add(
          "wal_level would be too low for the server's logical replication slots",
          "set wal_level = logical, or drop those slots");
    }
    long slots =
        Long.parseLong(
            instance
                .server()
                .value("select count(*) from pg_replication_slots where not temporary", deadline));
    if (settings.numberAfterRestart("max_replication_slots") < slots) {
      add(
          "max_replication_slots would be lower than the server's " + slots + " slots",
          "set max_replication_slots to at least " + slots);
    }
  }

  private void checkStandbySettings() {
    if (!settings.isOnAfterRestart("hot_standby")) {
      add(
          "hot_standby is off, so as a standby it would accept no connection",
          "set hot_standby = on");
    }
    Stream.of("", "_lsn", "_name", "_time", "_xid")
        .map(suffix -> "recovery_target" + suffix)
        .filter(name -> !settings.afterRestart(name).isEmpty())
        .forEach(
            name ->
                add(
                    name + " is set, so as a standby it would stop replaying",
                    "remove " + name + " from the configuration"));
  }

  /**
   * When the driver starts a standby, it raises a limit that is too low, so this does not stop a
   * switchover. But a standby could not be restarted by hand, and no restart would apply the value.
   */
  private void checkLimits() {
    ControlData control = ControlData.read(instance.programs(), deadline);
    for (String limit : ConfiguredSettings.STANDBY_LIMITS) {
      long value = settings.numberAfterRestart(limit);
      long needed = control.standbyLimit(limit);
      if (value < needed) {
        add(
            "%s would become %d, and as a standby it needs the %d that its WAL was written with"
                .formatted(limit, value, needed),
            "set %s = %d; to lower it, restart the primary with the lower value first"
                .formatted(limit, needed));
      }
    }
  }

  private void add(String cause, String fix) {
    problems.add(new WorkloadProblem(CANNOT_RESTART, DeviceText.quote(cause), fix));
  }
}
