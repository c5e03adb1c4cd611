package io.fenceline.lab.bench;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.fenceline.core.status.PlanStatus;
import io.fenceline.driver.Driver;
import io.fenceline.engine.store.Json;
import io.fenceline.lab.support.Api;
import io.fenceline.lab.support.Deployment;
import io.fenceline.lab.support.Nodes;
import io.fenceline.lab.support.Statuses;
import io.fenceline.lab.support.TestFiles;
import io.fenceline.model.state.HistoryEntry;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Predicate;
import java.util.jar.JarEntry;
import java.util.jar.JarOutputStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Three nodes, of which the witness leads, and plans whose devices are all {@link InstantDriver}'s.
 */
record InstantPlansCluster(Deployment lab) implements AutoCloseable {
  static final List<String> NODES = List.of("dc1", "dc2", "witness");

  private static final String PLAN =
      """
      apiVersion: fenceline/v1
      kind: AvailabilityPlan
      name: NAME
      description: "NOTE"
      initial_owner: dc1
      sites:
        dc1:
          targets:
            - {name: db, driver: instant, with: {fenced: false}}
            - {name: host, driver: instant, layer: power, run_on: leader, with: {dark_with: "DARK"}}
            - {name: edge, role: shield, driver: instant}
        dc2:
          targets:
            - {name: db, driver: instant, with: {fenced: true}}
            - {name: host, driver: instant, layer: power, run_on: leader}
            - {name: edge, role: shield, driver: instant}
      """;

  /** Long enough for a failover and the calls that follow it, so that asking does not slow them. */
  private static final Duration FIRST_POLL_DELAY = Duration.ofMillis(250);

  private record Page(List<PlanStatus> items, @Nullable String next) {}

  static InstantPlansCluster start(Deployment lab, String... flags) {
    lab.workspace().repository().commitAll("Begin");
    String plugins = "--plugin-dir=" + TestFiles.unchecked(() -> plugin(lab.workspace().root()));
    lab.start(
        "witness",
        NODES,
        Stream.concat(Stream.of(plugins), Stream.of(flags)).toArray(String[]::new));
    return new InstantPlansCluster(lab);
  }

  static String name(int number) {
    return "plan-%05d".formatted(number);
  }

  Nodes nodes() {
    return lab.nodes();
  }

  /** While it exists, dc1's power switches do not answer. */
  Path darkFile() {
    return lab.workspace().root().resolve("dark");
  }

  /** Writes a plan's file for the next commit. */
  void write(int number, String note) {
    lab.workspace()
        .repository()
        .write(
            name(number),
            PLAN.replace("NAME", name(number))
                .replace("NOTE", note)
                .replace("DARK", darkFile().toString()));
  }

  String commit() {
    return lab.workspace().repository().commitAll("Change plans");
  }

  /** Waits for each page of plans in turn. */
  void awaitAll(int plans, String what, Predicate<PlanStatus> condition) {
    nodes().await("all plans", () -> nodes().api().cluster().plans() >= plans);
    for (String cursor = ""; cursor != null; ) {
      String path =
          "/api/v1/availability-plans?limit=50" + (cursor.isEmpty() ? "" : "&cursor=" + cursor);
      cursor =
          nodes()
              .await(
                  what,
                  () -> nodes().api().get(path).expect(200).as(Page.class),
                  page -> page.items().stream().allMatch(condition))
              .next();
    }
  }

  /**
   * Moves a plan, unplanned, to the site that does not own it, and returns the old owner to
   * standby. The time is from before the request until the leader had the promotion's read-back.
   */
  Duration failOver(String plan) {
    PlanStatus before = nodes().awaitStatus(plan, "readiness", PlanStatus::canFailOver);
    String from = String.valueOf(before.owner());
    String to = from.equals("dc1") ? "dc2" : "dc1";
    Api api = nodes().api();
    Instant began = Instant.now();
    api.post(plan, "failover", Map.of("to", to)).expect(202);
    LockSupport.parkNanos(FIRST_POLL_DELAY.toNanos());
    nodes()
        .awaitStatus(plan, "the failover", Statuses.activeAt(to, before.generation().value() + 1));
    Instant ended =
        api.history(plan).stream()
            .filter(
                entry -> entry.event() == HistoryEntry.Event.COMPLETED && entry.at().isAfter(began))
            .map(HistoryEntry::at)
            .findFirst()
            .orElseThrow();
    api.post(plan, "sites/" + from + "/standby", Map.of()).expect(202);
    nodes()
        .awaitStatus(
            plan,
            from + " as a standby",
            status ->
                Statuses.site(status, from).standbyReady()
                    && Statuses.site(status, from).standbyStep() == null);
    return Duration.between(began, ended);
  }

  /** The warm ones of a series of failovers. */
  Timings failOvers(String plan, int warmUps, int timed) {
    return new Timings(
        Stream.generate(() -> failOver(plan))
            .limit(warmUps + timed)
            .toList()
            .subList(warmUps, warmUps + timed));
  }

  /** The number of writes that etcd has ever taken. */
  long revision() {
    return etcdStatusField("revision");
  }

  /** A number from the status of etcd's leader. */
  long etcdStatusField(String field) {
    return Json.MAPPER
        .readTree(lab.etcd().post("/v3/maintenance/status", "{}"))
        .findPath(field)
        .asLong();
  }

  @Override
  public void close() {
    lab.close();
  }

  /** Packs the driver into a jar, and returns its directory. */
  static Path plugin(Path root) throws IOException {
    Path directory = Files.createDirectory(root.resolve("plugins"));
    Path file = directory.resolve("instant.jar");
    try (JarOutputStream jar = new JarOutputStream(Files.newOutputStream(file))) {
      jar.putNextEntry(new JarEntry("META-INF/services/" + Driver.class.getName()));
      jar.write(InstantDriver.class.getName().getBytes(UTF_8));
      for (Class<?> type : InstantDriver.class.getNestMembers()) {
        String name = type.getName().replace('.', '/') + ".class";
        jar.putNextEntry(new JarEntry(name));
        try (InputStream bytes = requireNonNull(type.getResourceAsStream("/" + name))) {
          bytes.transferTo(jar);
        }
      }
    }
    for (Path path : List.of(directory, file)) {
      Files.setPosixFilePermissions(path, PosixFilePermissions.fromString("rwx------"));
    }
    return directory;
  }
}
