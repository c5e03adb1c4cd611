package io.fenceline.drivers.postgres;

import io.fenceline.driver.Deadline;
import io.fenceline.driver.DeviceException;
import io.fenceline.driver.Progress;
import io.fenceline.drivers.support.HostFiles;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;

/**
 * Copies the owner with pg_basebackup, and later moves the copy into place. Each part is staged on
 * the disk where it will stay, so that the move is a rename.
 *
 * <p>A tablespace goes where this server has it. One that it lacks goes to the owner's path.
 */
final class BaseBackup {
  static final String ACTIVITY = "copying the owner's data";

  /** From here on the backup may end at any moment, and the WAL after its end must be held. */
  private static final int LAST_PERCENT_TO_RELEASE_WAL = 90;

  private static final Duration CLEAN_UP_TIMEOUT = Duration.ofMinutes(10);

  private final DataDirectory directory;
  private final DataDirectory incoming;
  private final PostgresInstance instance;
  private final MountTable mounts = MountTable.read();

  /**
   * @param directory the data directory, which for a dry run need not exist
   * @param incoming where the copy of the data directory is staged
   */
  BaseBackup(PostgresInstance instance, DataDirectory directory, DataDirectory incoming) {
    this.instance = instance;
    this.directory = directory;
    this.incoming = incoming;
  }

  /**
   * Throws unless the copy has a place, and room there.
   *
   * @param otherNeeds the bytes that the same job will write under other paths
   */
  void requireRoom(OwnerData data, Map<Path, Long> otherNeeds) {
    Map<Path, Long> needs = new TreeMap<>(otherNeeds);
    // What an interrupted copy has left is removed first.
    needs.put(incoming.path(), data.dataDirBytes() - FileTools.sizeOf(incoming.path()));
    for (OwnerData.Tablespace tablespace : data.tablespaces()) {
      ExternalDir place = placeOf(tablespace);
      needs.merge(place.path(), tablespace.bytes() - FileTools.sizeOf(place.staging()), Long::sum);
    }
    for (Path path : needs.keySet()) {
      List<Path> sharing =
          needs.keySet().stream().filter(other -> mounts.onSameMount(path, other)).toList();
      boolean keeps = sharing.stream().anyMatch(otherNeeds::containsKey);
      DiskCheck.roomFor(
              path,
              sharing.stream().mapToLong(other -> needs.getOrDefault(other, 0L)).sum(),
              keeps ? "the rebuild, which keeps the old data there," : "a copy of the owner")
          .ifPresent(
              problem -> {
                throw new DeviceException(
                    problem.describe() + (keeps ? ", or set with.keep_dir" : ""));
              });
    }
  }

  /** Makes the directory of each tablespace that this server lacks, as pg_rewind needs too. */
  void makeTablespaceDirectories(OwnerData data, Deadline deadline) {
    FileTools files = new FileTools(instance.programs(), deadline);
    data.tablespaces().stream()
        .map(this::placeOf)
        .toList()
        .forEach(place -> files.makeDirectory(place.path()));
  }

  private ExternalDir placeOf(OwnerData.Tablespace tablespace) {
    String entry = ExternalDir.TABLESPACES + "/" + tablespace.oid();
    List<ExternalDir> own = ExternalDir.of(directory, mounts);
    Optional<ExternalDir> linked = own.stream().filter(dir -> dir.entry().equals(entry)).findAny();
    if (linked.isPresent()) {
      return linked.get();
    }
    ExternalDir place = new ExternalDir(entry, MountTable.resolved(tablespace.location()));
    mounts.requireMounted(place.path());
    if (own.stream().noneMatch(dir -> dir.path().equals(place.path()))
        && !place.contents(instance.directory().version()).isEmpty()) {
      throw new DeviceException(
          "the owner has a tablespace in %s, and on this host that holds data which may be another server's. Empty it, or run: ln -s EMPTY_DIRECTORY %s"
              .formatted(place.path(), directory.path().resolve(entry)));
    }
    return place;
  }

  /** A copy that fails leaves nothing behind, here or on the owner. */
  void take(UpstreamServer owner, Map<Path, Long> otherNeeds, RejoinJob job, Deadline deadline) {
    job.measureWith(() -> new Progress(ACTIVITY, 0, 0));
    Optional<OwnerData> data =
        OwnerData.query(owner, deadline).or(() -> OwnerData.fromStartOfBackup(owner, deadline));
    requireRoom(data.orElse(new OwnerData(0, List.of())), otherNeeds);
    data.ifPresent(known -> makeTablespaceDirectories(known, deadline));

    List<Path> staged = new ArrayList<>(List.of(incoming.path()));
    List<String> arguments =
        new ArrayList<>(
            List.of(
                "--pgdata=" + incoming.path(),
                "--checkpoint=fast",
                "--wal-method=stream",
                "--no-manifest",
                "--no-password"));
    for (ExternalDir dir : ExternalDir.of(directory, mounts)) {
      staged.add(dir.staging());
      if (dir.isWal()) {
        arguments.add("--waldir=" + dir.staging());
      } else if (data.isEmpty()) {
        // The owner's paths are unknown, and are most often the same as this server's.
        arguments.add(mapping(dir.path(), dir.staging()));
      }
    }
    for (OwnerData.Tablespace tablespace : data.map(OwnerData::tablespaces).orElse(List.of())) {
      Path staging = placeOf(tablespace).staging();
      staged.add(staging);
      arguments.add(mapping(tablespace.location(), staging));
    }

    staged.forEach(new FileTools(instance.programs(), deadline)::remove);
    try {
      copy(owner, arguments, data.map(OwnerData::totalBytes).orElse(0L), job, deadline);
    } catch (DeviceException e) {
      // A cancelled job's thread is interrupted, and could otherwise run no program.
      Thread.interrupted();
      staged.forEach(new FileTools(instance.programs(), Deadline.after(CLEAN_UP_TIMEOUT))::remove);
      throw e;
    }
    // Without PG_VERSION, nobody can start a server on the copy by mistake.
    incoming.delete(DataDirectory.PG_VERSION);
  }

  private void copy(
      UpstreamServer owner, List<String> arguments, long bytes, RejoinJob job, Deadline deadline) {
    owner.replication().disconnect();
    WalHold hold = job.holdWal(owner, deadline);
    CopyProgram program = new CopyProgram(instance, "pg_basebackup", ACTIVITY, bytes);
    job.measureWith(program::progress);
    // pg_basebackup streams the WAL of the copy itself. Holding that too would fill the owner's
    // disk.
    job.afterEachCall(
        now -> {
          if (now.activity().equals(ACTIVITY) && now.percent() < LAST_PERCENT_TO_RELEASE_WAL) {
            hold.moveToLatestCheckpoint();
          }
        });
    Optional<String> error =
        program.run(
            "--dbname", owner.replication().server().without("replication"), arguments, deadline);
    job.afterEachCall(now -> {});
    if (error.isPresent()) {
      throw new DeviceException(error.get());
    }
  }

  private static String mapping(Path from, Path to) {
    return "--tablespace-mapping="
        + from.toString().replace("=", "\\=")
        + "="
        + to.toString().replace("=", "\\=");
  }

  /** The copy's own links stay until the end, so that an interrupted move can be run again. */
  void moveIn(Deadline deadline) {
    FileTools files = new FileTools(instance.programs(), deadline);
    List<String> links = ExternalDir.tablespaceLinks(incoming);
    for (String entry : ExternalDir.tablespaceLinks(directory)) {
      if (!links.contains(entry)) {
        directory.delete(entry);
      }
    }
    for (String entry : links) {
      Path place = unstage(entry, files);
      Path link = directory.path().resolve(entry);
      if (!Files.isSymbolicLink(link)) {
        files.link(link, place);
      }
    }
    Path tablespaces = incoming.path().resolve(ExternalDir.TABLESPACES);
    files.move(
        tablespaces,
        incoming.list(ExternalDir.TABLESPACES).stream()
            .filter(oid -> !Files.isSymbolicLink(tablespaces.resolve(oid)))
            .toList(),
        directory.path().resolve(ExternalDir.TABLESPACES));
    boolean walIsExternal = Files.isSymbolicLink(incoming.path().resolve(ExternalDir.WAL));
    if (walIsExternal) {
      unstage(ExternalDir.WAL, files);
    }
    files.move(
        incoming.path(),
        incoming.list(".").stream()
            .filter(
                name -> !Set.of(ExternalDir.TABLESPACES, ExternalDir.LOST_AND_FOUND).contains(name))
            .filter(name -> !(walIsExternal && name.equals(ExternalDir.WAL)))
            .toList(),
        directory.path());
  }

  /** Moves what a link of the copy leads to out of its staging directory, and returns where to. */
  private Path unstage(String entry, FileTools files) {
    Path target;
    try {
      target = Files.readSymbolicLink(incoming.path().resolve(entry));
    } catch (IOException e) {
      throw new DeviceException("cannot read " + incoming.path().resolve(entry) + ": " + e);
    }
    if (!target.endsWith(ExternalDir.STAGING)) {
      return target;
    }
    Path place = HostFiles.directoryOf(target);
    if (Files.exists(target)) {
      files.move(target, new DataDirectory(target).list("."), place);
      files.remove(target);
    }
    return place;
  }
}
