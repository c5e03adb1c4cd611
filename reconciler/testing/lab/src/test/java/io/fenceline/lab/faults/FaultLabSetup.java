package io.fenceline.lab.faults;

import static io.fenceline.lab.sites.Lab.PLAN;

import io.fenceline.lab.faults.Event.Intervention;
import io.fenceline.lab.faults.Event.Power;
import io.fenceline.lab.sites.Lab;
import io.fenceline.lab.sites.PowerTimer;
import io.fenceline.lab.sites.Site;
import io.fenceline.lab.support.CleanUpStack;
import io.fenceline.lab.support.NodeProcess;
import io.fenceline.lab.support.TestFiles;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** Two sites and a witness, with short timings, under clients that are all being recorded. */
final class FaultLabSetup implements AutoCloseable {
  /** Short, so that some rounds exceed it. */
  static final Duration MAX_LOSS = Duration.ofSeconds(8);

  /** About ten seconds of one client's writes. */
  private static final long MAX_LAG_BYTES = 32_768;

  private static final Duration SWITCH_EXPIRY = Duration.ofSeconds(5);

  /** (after_seconds + 2 x the switch's expiry) x 1.05 + 1. */
  private static final Duration BACKED_WAIT = Duration.ofMillis(17_800);

  private static final Duration SHIELD_POLL = Duration.ofMillis(700);

  /** Replication then notices a dead peer, and finds it again, in seconds. */
  private static final List<String> FAST_REPLICATION_SETTINGS =
      List.of(
          "wal_sender_timeout = 6s",
          "wal_receiver_timeout = 6s",
          "wal_receiver_status_interval = 1s",
          "wal_retrieve_retry_interval = 500ms");

  private static final String PLAN_TEXT =
      """
      apiVersion: fenceline/v1
      kind: AvailabilityPlan
      name: %s
      initial_owner: dc1
      replication: {mode: %s}
      failover:
        automatic: %s
        detect_seconds: 2
        cooldown_seconds: 1
        max_loss_seconds: %d
        max_lag_bytes: %d
      fencing:
        recheck_seconds: 2
        retry_seconds: 1
        backoff_seconds: 2
        self_fence: {enabled: %s, after_seconds: 6, backs_failover: %s}
      %s
      sites:
      """;

  final ReplicationMode mode;
  final Recorder recorder = new Recorder();
  final StatusPollers pollers = new StatusPollers(recorder);
  final WritingClients writers = new WritingClients(recorder);
  final PlanHistoryCollector planHistoryCollector = new PlanHistoryCollector(pollers);
  final CommandSender commandSender = new CommandSender(recorder, pollers);
  final BackgroundThreads clients = new BackgroundThreads();
  final Map<String, LabMachine> machines = new LinkedHashMap<>();
  private final Lab lab = new Lab(List.of(), List.of("--repo=" + GitServer.URL));
  private final CleanUpStack cleanUp = new CleanUpStack();
  private final ShieldGaps gaps = new ShieldGaps(recorder);
  private final Map<Site, PowerTimer> timers = new LinkedHashMap<>();

  FaultLabSetup(ReplicationMode mode) {
    this.mode = mode;
  }

  /** Close the rig even if this fails. */
  FaultInjector start() {
    lab.limitNodes();
    lab.build(
        2,
        Stream.concat(
                FAST_REPLICATION_SETTINGS.stream(),
                WritingClients.postgresConfiguration(mode).stream())
            .toArray(String[]::new));
    List<Site> sites = List.of(lab.site(1), lab.site(2));
    for (Site site : sites) {
      LabMachine machine = add(new LabMachine(site.host, site));
      PowerTimer timer = new PowerTimer(site, lab.workspace);
      timers.put(site, timer);
      site.onPowerOff(() -> record(Intervention.Kind.POWER_OFF, site));
      timer.onPowerOff(() -> record(Intervention.Kind.SELF_FENCE, site));
      clients.repeat("shield", SHIELD_POLL, () -> gaps.look(machine));
    }
    add(new LabMachine(lab.witness(), null));
    recorder.add(new Event.Terms(mode, MAX_LOSS.toNanos(), BACKED_WAIT.toNanos(), MAX_LAG_BYTES));
    commit(false, false, "");
    AdapterFaults adapters = new AdapterFaults(lab, pollers);
    cleanUp.push(adapters);
    machines.values().forEach(LabMachine::ensureNode);
    pollers.start(nodes(), sites.stream().map(Site::name).toList(), clients);
    writers.start(mode, lab, sites, clients);
    return new FaultInjector(
        recorder,
        new FaultActions(lab.network, List.copyOf(machines.values()), gaps, adapters),
        pollers);
  }

  /** Returns the commit's id. */
  String commit(boolean automatic, boolean selfFencing, String move) {
    StringBuilder plan =
        new StringBuilder(
            PLAN_TEXT.formatted(
                PLAN,
                mode.label(),
                automatic,
                MAX_LOSS.toSeconds(),
                MAX_LAG_BYTES,
                selfFencing,
                selfFencing,
                move));
    timers.forEach((site, timer) -> plan.append(site.yaml()).append(timer.yaml(SWITCH_EXPIRY)));
    // A fast stop waits for an unreachable standby, by default for as long as the switch does.
    String database = "driver: postgres, with: {";
    return lab.workspace
        .repository()
        .commit(PLAN, plan.toString().replace(database, database + "fast_stop_seconds: 0.5, "));
  }

  /** Ends the recording. */
  List<Event> finish() {
    clients.close();
    gaps.closeAll();
    planHistoryCollector.grants().forEach(recorder::add);
    planHistoryCollector.interventions(recorder).forEach(recorder::add);
    return recorder.events();
  }

  void saveLogs(Path directory) {
    for (LabMachine machine : machines.values()) {
      Path logs = directory.resolve(machine.name());
      TestFiles.write(logs.resolve("node.log"), machine.host().node().log());
      copy(machine.host().etcdLog(), logs.resolve("etcd.log"));
    }
    for (Site site : timers.keySet()) {
      Path logs = directory.resolve(site.name());
      copy(site.db().home().resolve("server.log"), logs.resolve("postgres-as-booted.log"));
      copy(site.db().dataDir().resolve("fenceline.log"), logs.resolve("postgres-as-fenced.log"));
    }
  }

  private static void copy(Path from, Path to) {
    if (Files.exists(from)) {
      TestFiles.unchecked(() -> Files.copy(from, to, StandardCopyOption.REPLACE_EXISTING));
    }
  }

  private void record(Intervention.Kind kind, Site site) {
    recorder.add(new Intervention(kind, site.name(), recorder.now()));
  }

  private List<NodeProcess> nodes() {
    return machines.values().stream().map(machine -> machine.host().node()).toList();
  }

  private LabMachine add(LabMachine machine) {
    machines.put(machine.name(), machine);
    machine
        .host()
        .onPower(
            on -> {
              recorder.add(new Power(machine.name(), on, recorder.now()));
              if (on && machine.siteOrNull() != null) {
                gaps.open(machine.name());
              }
            });
    return machine;
  }

  @Override
  public void close() {
    try (lab;
        cleanUp;
        clients) {
      timers.values().forEach(PowerTimer::close);
    }
  }
}
