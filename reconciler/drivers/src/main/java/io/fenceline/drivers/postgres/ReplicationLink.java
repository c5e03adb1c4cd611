package io.fenceline.drivers.postgres;

import io.fenceline.driver.Call;
import io.fenceline.driver.DeviceException;
import io.fenceline.driver.Upstream;
import java.nio.file.Files;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * A standby's {@code primary_conninfo}: its present value, with the plan's address and login
 * applied on top. It is saved in {@code postgresql.auto.conf}, and its password in a separate file.
 *
 * @param changedByPlan whether the result differs from the server's present value
 */
record ReplicationLink(Conninfo conninfo, boolean changedByPlan) {
  static final String PASSFILE = "fenceline.pgpass";
  static final String AUTO_CONF = "postgresql.auto.conf";
  private static final String NO_SLOT = "primary_slot_name = '' # while Fenceline catches up";
  private static final String SUSPENDED = "primary_conninfo = ''";

  /** The remark is inside the value, because ALTER SYSTEM drops comments from the file. */
  private static final String NO_ARCHIVE =
      "restore_command = 'exit 1 # until Fenceline has compared this server with the owner'";

  /** The link of a running server, whose identity the caller has checked. */
  static ReplicationLink current(PostgresInstance instance, Call call) {
    return of(instance, Conninfo.parse(instance.server().primaryConninfo(call.deadline())), call);
  }

  /** The link in the configuration files, for a server that cannot be asked. */
  static ReplicationLink configured(PostgresInstance instance, Call call) {
    return of(
        instance, Conninfo.parse(ConfigFiles.read(instance).lastGiven("primary_conninfo")), call);
  }

  static ReplicationLink of(PostgresInstance instance, Conninfo existing, Call call) {
    String superuser = instance.server().superuser(call.deadline());
    Optional<String> named =
        instance
            .settings()
            .values()
            .optionalText("replication_user")
            .or(() -> existing.get("user"));
    if (named.isPresent() || !existing.values().isEmpty()) {
      return asUser(named.orElse(superuser), instance, existing, call);
    }
    List<ReplicationLink> links =
        ReplicationRoles.candidates(instance, call, superuser).stream()
            .map(role -> asUser(role, instance, existing, call))
            .toList();
    // If all are refused, the caller's own login reports the error of the likeliest.
    return links.stream()
        .filter(
            link ->
                links.size() == 1
                    || UpstreamServer.of(instance, link.conninfo(), call.deadline())
                        .admitsReplication(call.deadline()))
        .findFirst()
        .orElse(links.get(0));
  }

  /** Whether the plan is enough to find the server in {@link Call#upstream}. */
  static boolean knowsAddress(PostgresInstance instance, Call call) {
    return Optional.ofNullable(call.upstream())
        .map(upstream -> new PostgresSettings(upstream.settings()))
        .flatMap(
            peer ->
                peer.values()
                    .optionalText("host")
                    .or(() -> onThisMachine(peer, instance.directory())))
        .isPresent();
  }

  private static ReplicationLink asUser(
      String user, PostgresInstance instance, Conninfo existing, Call call) {
    Conninfo link = withUpstreamAddress(existing, call.upstream(), instance.directory());
    String superuser = instance.server().superuser(call.deadline());
    if (!user.equals(existing.get("user").orElse(superuser))) {
      link = link.without("password");
    }
    Optional<String> password =
        instance
            .settings()
            .secret("replication_password", instance.host())
            .or(
                () ->
                    user.equals(superuser) && existing.get("password").isEmpty()
                        ? instance.server().password()
                        : Optional.empty());
    link = StandbyName.applyTo(link.with("user", user).with("password", password), call);
    return new ReplicationLink(
        link, !link.equals(existing.with("user", existing.get("user").orElse(superuser))));
  }

  private static Conninfo withUpstreamAddress(
      Conninfo existing, @Nullable Upstream upstream, DataDirectory self) {
    boolean blank = existing.values().isEmpty();
    if (upstream != null) {
      PostgresSettings owner = new PostgresSettings(upstream.settings());
      Optional<String> host =
          owner
              .values()
              .optionalText("host")
              .or(() -> blank ? onThisMachine(owner, self) : Optional.empty());
      if (host.isPresent()) {
        return existing
            .without("hostaddr")
            .with("host", host)
            .with("port", String.valueOf(owner.port()));
      }
    }
    if (blank) {
      throw new DeviceException(
          "this server has no primary_conninfo: set with.host on "
              + (upstream == null ? "the owner" : upstream.site())
              + "'s target");
    }
    return existing;
  }

  /**
   * The owner's address if its server is on this machine, as in a demo, where the plan needs no
   * {@code host}.
   */
  private static Optional<String> onThisMachine(PostgresSettings owner, DataDirectory self) {
    return self.isAt(owner.dataDir()) || !Files.isReadable(owner.dataDir())
        ? Optional.empty()
        : PidFile.live(new DataDirectory(owner.dataDir())).flatMap(PidFile::address);
  }

  /**
   * Keeps the server from streaming until {@link #save}. A WAL receiver overwrites the server's
   * last segment with the sender's, so a former primary must be compared with the sender first.
   * This appends an empty {@code primary_conninfo}, which overrides the earlier line and keeps it.
   *
   * <p>Its restore_command is overridden too. Otherwise it would follow the owner through the
   * archive, and recycle the WAL that it has not archived yet.
   */
  static void suspendStreaming(DataDirectory directory) {
    AutoConf.append(directory, List.of(SUSPENDED, NO_ARCHIVE));
  }

  static boolean isArchiveSuspended(DataDirectory directory) {
    return AutoConf.has(directory, NO_ARCHIVE);
  }

  /** Gives it its restore_command back, from the next reload or start on. */
  static void resumeArchive(DataDirectory directory) {
    AutoConf.remove(directory, List.of(NO_ARCHIVE));
  }

  /** Whether it has a restore_command, suspended or not. */
  static boolean hasArchive(PostgresInstance instance) {
    return !ConfigFiles.read(instance)
        .values("restore_command")
        .filter(command -> !NO_ARCHIVE.endsWith("'" + command + "'"))
        .reduce("", (earlier, later) -> later)
        .isEmpty();
  }

  static void suspendSlot(DataDirectory directory) {
    AutoConf.append(directory, List.of(NO_SLOT));
  }

  static boolean isSlotSuspended(DataDirectory directory) {
    return AutoConf.has(directory, NO_SLOT);
  }

  static void resumeSlot(DataDirectory directory) {
    AutoConf.remove(directory, List.of(NO_SLOT));
  }

  static boolean isStreamingSuspended(DataDirectory directory) {
    return AutoConf.has(directory, SUSPENDED);
  }

  /** Writes the link to the configuration. It takes effect at the next reload or start. */
  void save(DataDirectory directory) {
    resumeArchive(directory);
    if (changedByPlan) {
      savePassword(directory);
      AutoConf.set(directory, "primary_conninfo", asSaved(directory).toSetting());
    } else {
      AutoConf.remove(directory, List.of(SUSPENDED));
    }
  }

  /** The connection string as {@link #save} writes it, naming the password file. */
  Conninfo asSaved(DataDirectory directory) {
    return changedByPlan && conninfo.get("password").isPresent()
        ? conninfo.with("passfile", directory.path().resolve(PASSFILE).toString())
        : conninfo;
  }

  /** Writes the password file, if there is a password. */
  void savePassword(DataDirectory directory) {
    conninfo
        .get("password")
        .ifPresent(
            password -> {
              if (password.contains("\n") || password.contains("\r")) {
                throw new DeviceException("the replication password has a line break in it");
              }
              directory.write(
                  PASSFILE,
                  "*:*:*:"
                      + escape(conninfo.get("user").orElseThrow())
                      + ":"
                      + escape(password)
                      + "\n");
            });
  }

  private static String escape(String field) {
    return field.replaceAll("[:\\\\]", "\\\\$0");
  }
}
