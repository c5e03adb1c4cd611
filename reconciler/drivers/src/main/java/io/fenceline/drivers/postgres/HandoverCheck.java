package io.fenceline.drivers.postgres;

import static io.fenceline.driver.WorkloadProblem.Kind.ARCHIVE_FAILING;

import io.fenceline.driver.Call;
import io.fenceline.driver.Deadline;
import io.fenceline.driver.DeviceException;
import io.fenceline.driver.Upstream;
import io.fenceline.driver.WorkloadProblem;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/**
 * Finds what would go wrong if this primary handed over to {@link Call#upstream}: it must survive a
 * checkpoint, come back as a standby and stream from there, and the archive must go on. It changes
 * nothing.
 */
record HandoverCheck(PostgresInstance instance, DiskCheck disks) {
  /** Throws if this server does not answer. */
  List<WorkloadProblem> obstacles(Call call) {
    Deadline deadline = call.deadline();
    Upstream destination = call.upstream();
    if (destination == null) {
      throw new DeviceException("the destination has no PostgreSQL target that matches this one");
    }
    List<WorkloadProblem> obstacles = new ArrayList<>(disks.full(deadline).stream().toList());
    obstacles.addAll(StartCheck.asStandby(instance, deadline));
    ArchiveState archive = ArchiveState.read(instance.server(), deadline);
    archive.problem().filter(found -> found.kind() == ARCHIVE_FAILING).ifPresent(obstacles::add);

    List<WorkloadProblem> streaming = new PeerCheck(instance, call).streaming();
    obstacles.addAll(streaming);
    if (streaming.isEmpty() && archive.status() != ArchiveState.Status.OFF) {
      archiveWouldStop(call, destination.site()).ifPresent(obstacles::add);
    }
    return obstacles;
  }

  /**
   * Only the settings can be compared. The destination's command first runs after its promotion.
   */
  private Optional<WorkloadProblem> archiveWouldStop(Call call, String site) {
    Deadline deadline = call.deadline();
    Psql peer =
        UpstreamServer.of(instance, ReplicationLink.current(instance, call).conninfo(), deadline)
            .replication();
    String stops = "this server archives its WAL, and %s would not: ".formatted(site);
    if (peer.query(deadline, "SHOW archive_mode").get(0).equals("off")) {
      return Optional.of(
          new WorkloadProblem(
              ARCHIVE_FAILING,
              stops + "its archive_mode is off",
              "set archive_mode = on and archive_command at %s, and run: fenceline restart %s --site %s"
                  .formatted(site, call.plan(), site)));
    }
    boolean hasArchiver =
        !peer.query(deadline, "SHOW archive_command").get(0).isEmpty()
            || (!instance.directory().version().equals("14")
                && !peer.query(deadline, "SHOW archive_library").get(0).isEmpty());
    return hasArchiver
        ? Optional.empty()
        : Optional.of(
            new WorkloadProblem(
                ARCHIVE_FAILING,
                stops + "its archive_command is empty",
                "set archive_command at " + site + ", and reload"));
  }
}
