package io.fenceline.drivers.postgres;

import io.fenceline.driver.Call;
import io.fenceline.driver.Deadline;
import io.fenceline.driver.DeviceException;
import io.fenceline.driver.StandbyRoute;
import io.fenceline.drivers.support.DeviceText;
import io.fenceline.drivers.support.NoAnswerException;
import java.nio.file.Path;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Consumer;

/**
 * Builds a standby in a directory that {@link EmptyDataDir} has sealed. Like a {@link
 * DataDirRewrite}, it records each stage in the marker, and continues from there if the node dies.
 */
final class StandbyBuild {
  private final PostgresInstance instance;
  private final DataDirectory directory;
  private final DataDirectory incoming;
  private final EmptyDataDir empty;
  private final Call call;

  StandbyBuild(PostgresInstance instance, Call call) {
    this.instance = instance;
    this.directory = instance.directory();
    this.incoming = new DataDirectory(directory.path().resolve(ExternalDir.STAGING));
    this.empty = new EmptyDataDir(instance.settings());
    this.call = call;
  }

  /** Makes the build's own checks, and changes nothing. */
  StandbyRoute route() {
    Deadline deadline = call.deadline();
    try {
      if (empty.lacksCluster()) {
        empty.requireUsable();
      } else if (stage() != RewriteMarker.Stage.COPYING) {
        return new StandbyRoute(
            StandbyRoute.Kind.BUILD, "the copy of the owner is complete, and will be put in place");
      }
      return empty.withStandIn(
          instance,
          deadline,
          standIn -> {
            UpstreamServer owner = checkedOwner(standIn, deadline);
            Optional<OwnerData> data = OwnerData.query(owner, deadline);
            data.ifPresent(
                known -> new BaseBackup(standIn, directory, incoming).requireRoom(known, Map.of()));
            return new StandbyRoute(
                StandbyRoute.Kind.BUILD,
                "it has no data, so nothing is discarded; "
                    + data.map(
                            known ->
                                DiskCheck.size(known.totalBytes())
                                    + " will be copied from "
                                    + owner.address())
                        .orElse(
                            "the size of the copy is not known yet, since the superuser cannot connect to "
                                + owner.address()));
          });
    } catch (NoAnswerException e) {
      // The command may release a network fence first.
      return new StandbyRoute(
          StandbyRoute.Kind.BUILD,
          "it has no data, so nothing is discarded; the size of the copy is not known: "
              + DeviceText.messageOf(e));
    } catch (DeviceException e) {
      return new StandbyRoute(StandbyRoute.Kind.BLOCKED, DeviceText.messageOf(e));
    }
  }

  /** Leaves a standby that is still sealed, and returns a report. */
  String finish(RejoinJob job, Consumer<DataDirRewrite.Step> afterStep, Deadline deadline) {
    String remark = "";
    BaseBackup backup = new BaseBackup(instance, directory, incoming);
    if (stage() == RewriteMarker.Stage.COPYING) {
      backup.take(checkedOwner(instance, deadline), Map.of(), job, deadline);
      afterStep.accept(DataDirRewrite.Step.COPIED);
      Path ownersDataDir =
          new PostgresSettings(Objects.requireNonNull(call.upstream()).settings()).dataDir();
      remark = new CopiedConfiguration(instance, incoming, ownersDataDir).adapt(deadline);
      directory.advanceRewrite(RewriteMarker.Stage.MOVING_IN);
    }
    if (stage() == RewriteMarker.Stage.MOVING_IN) {
      backup.moveIn(deadline);
      afterStep.accept(DataDirRewrite.Step.MOVED_IN);
      directory.advanceRewrite(RewriteMarker.Stage.CONFIGURING);
    }
    new FileTools(instance.programs(), deadline).remove(incoming.path());
    if (empty.ownConfig().isEmpty()) {
      throw noConfiguration(directory.version());
    }
    link(instance, deadline).save(directory);
    return "built from a copy of the owner; nothing was discarded" + remark;
  }

  /** Also changes the marker to the owner's version, which chooses the programs. */
  private UpstreamServer checkedOwner(PostgresInstance sealed, Deadline deadline) {
    UpstreamServer owner = UpstreamServer.of(sealed, link(sealed, deadline).conninfo(), deadline);
    owner.primaryHistory(deadline);
    String version =
        String.valueOf(
            Integer.parseInt(owner.replication().query(deadline, "SHOW server_version_num").get(0))
                / 10_000);
    if (empty.debianVersion().filter(own -> !own.equals(version)).isPresent()) {
      throw new DeviceException(
          "the owner runs PostgreSQL "
              + version
              + ", and "
              + directory.path()
              + " belongs to a Debian cluster of version "
              + empty.debianVersion().get()
              + ": make one of the owner's version, and correct with.data_dir");
    }
    String before = sealed.directory().version();
    if (!before.equals(version)) {
      sealed.directory().write(DataDirectory.PG_VERSION, RewriteMarker.forBuild(version).text());
      try {
        sealed.programs().requireAll(deadline);
      } catch (DeviceException notInstalled) {
        // The next attempt needs a psql again.
        sealed.directory().write(DataDirectory.PG_VERSION, RewriteMarker.forBuild(before).text());
        throw notInstalled;
      }
    }
    if (empty.ownConfig().isEmpty()
        && owner
            .unlessRefused(
                () -> owner.superuser().query(deadline, "show config_file", "show data_directory"))
            .filter(
                paths -> !Path.of(paths.get(0)).equals(Path.of(paths.get(1), PostgresqlConf.NAME)))
            .isPresent()) {
      throw noConfiguration(version);
    }
    return owner;
  }

  private DeviceException noConfiguration(String version) {
    return new DeviceException(
        "the owner's configuration is outside its data directory, so it is not copied, and this host has none for "
            + directory.path()
            + ". Copy the owner's directory under /etc/postgresql/"
            + version
            + " to this host and correct its data_directory, or set with.config_file");
  }

  /** A primary_conninfo in this host's own configuration may give the role and the TLS options. */
  private ReplicationLink link(PostgresInstance sealed, Deadline deadline) {
    String configured =
        empty
            .ownConfig()
            .map(file -> new PostgresqlConf(file, true, sealed.directory()).read())
            .map(text -> PostgresqlConf.value(text, "primary_conninfo").replace("''", "'"))
            .orElse("");
    return ReplicationLink.of(
        sealed, Conninfo.parse(configured), DataDirRewrite.withDeadline(call, deadline));
  }

  private RewriteMarker.Stage stage() {
    return directory.rewriteMarker().orElseThrow().stage();
  }
}
