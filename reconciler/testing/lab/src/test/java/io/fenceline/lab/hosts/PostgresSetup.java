package io.fenceline.lab.hosts;

import io.fenceline.testkit.postgres.WritingClient;

/**
 * The streaming pair that an operator has before Fenceline: Debian's layout and units, TLS, SCRAM
 * passwords, an ordinary replication role, a slot, and a WAL archive that both sites write to.
 *
 * @param walSegmentMegabytes small segments make an archive quick to fill and to restore
 * @param settings further lines for each server's configuration
 */
public record PostgresSetup(int walSegmentMegabytes, String settings) {
  public static final PostgresSetup SMALL = new PostgresSetup(1, "");

  public static final String SUPERUSER_PASSWORD = "superuser-pa55word";
  public static final String REPLICATOR_PASSWORD = "replicator-pa55word";
  static final String APP_PASSWORD = "app-pa55word";

  /** A variable from the cluster's {@code environment} file, and a limit from its unit. */
  static final String VARIABLE = "ARCHIVE=" + WalArchive.DIRECTORY;

  static final int OPEN_FILES = 12345;

  /** The folder of the authority, which is not the one that lets a client write to etcd. */
  static final String AUTHORITY = "postgres-ca";

  /** The archive command needs the server's environment, and never replaces a segment. */
  private static final String CONFIGURATION =
      """
      listen_addresses = '*'
      ssl_cert_file = '%1$s/host.crt'
      ssl_key_file = '%1$s/host.key'
      wal_log_hints = on
      primary_slot_name = '%2$s'
      archive_mode = on
      archive_command = 'to=${ARCHIVE:?}/%%f; cmp -s %%p $to || { cp %%p $to.new && ln $to.new $to && rm $to.new; }'
      %3$s
      """;

  private static final String LOGINS =
      """
      local   all         postgres              peer
      hostssl postgres    app        10.0.0.0/8 scram-sha-256
      hostssl all         postgres   10.0.0.0/8 scram-sha-256
      hostssl replication replicator 10.0.0.0/8 scram-sha-256
      """;

  /** Creates the host's cluster, and leaves it stopped. */
  void createCluster(DatabaseHost host) {
    host.sh(
        """
        pg_createcluster "$1" main -- --wal-segsize="$2" --no-sync
        install -o postgres -m 600 -t "$3" "/srv/shared/$4/$0"/{ca.crt,host.crt,host.key}
        """,
        host.postgresVersion(),
        "" + walSegmentMegabytes,
        host.configDir(),
        AUTHORITY);
    host.write(
        host.configDir() + "/conf.d/site.conf",
        CONFIGURATION.formatted(host.configDir(), host.name(), settings));
    host.write(host.configDir() + "/pg_hba.conf", LOGINS);
    host.write(host.configDir() + "/environment", VARIABLE.replace("=", " = '") + "'\n");
    host.write(
        "/etc/systemd/system/" + host.unit() + ".d/limits.conf",
        "[Service]\nLimitNOFILE=" + OPEN_FILES + "\n");
    host.sh("systemctl daemon-reload");
  }

  static void startPrimary(DatabaseHost primary) {
    primary.sh("install -d -o postgres \"$1\"", WalArchive.DIRECTORY);
    primary.sh("systemctl start \"$1\"", primary.unit());
    primary.query(
        """
        alter role postgres password '%s';
        create role replicator login replication password '%s';
        create role app login password '%s';
        grant create on schema public to app;
        set role app;
        %s
        """
            .formatted(
                SUPERUSER_PASSWORD, REPLICATOR_PASSWORD, APP_PASSWORD, WritingClient.CREATE_TABLE));
  }

  /** The copy from which the standby starts is also kept as the archive's base backup. */
  static void startStandby(DatabaseHost standby, DatabaseHost primary) {
    standby.sh(
        """
        rm -r "$1"
        runuser -u postgres -- pg_basebackup --pgdata="$1" --dbname="$2" --checkpoint=fast --no-sync \\
          --write-recovery-conf --create-slot --slot="$0"
        cp -a "$1" "$3"
        systemctl start "$4"
        """,
        standby.dataDir(),
        "host=%s user=replicator password=%s sslmode=verify-full sslrootcert=%s/ca.crt"
            .formatted(primary.address(), REPLICATOR_PASSWORD, standby.configDir()),
        WalArchive.BASE_BACKUP,
        standby.unit());
  }
}
