package io.fenceline.lab.peers;

import io.fenceline.lab.support.TestFiles;
import io.fenceline.testkit.Services;
import io.fenceline.testkit.postgres.PostgresServer;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;

/**
 * A Patroni that takes over a running server.
 *
 * @param etcd HOST:PORT of each member
 * @param timings lines of the cluster's dynamic configuration, as a YAML flow mapping's entries
 */
record PatroniMember(
    String name, PostgresServer db, int apiPort, List<String> etcd, String timings) {
  static final String PACKAGES = "patroni python3-etcd";

  private static final String CONFIGURATION =
      """
      scope: bench
      name: %1$s
      restapi: {listen: "%2$s:%3$d", connect_address: "%2$s:%3$d"}
      etcd3: {hosts: "%4$s", use_proxies: true}
      watchdog: {mode: "off"}
      bootstrap:
        dcs: {%5$s}
      postgresql:
        listen: "%2$s:%6$d"
        connect_address: "%2$s:%6$d"
        data_dir: %7$s
        bin_dir: %8$s
        pgpass: %9$s/pgpass
        parameters: {unix_socket_directories: %9$s}
        authentication:
          superuser: {username: postgres}
          replication: {username: postgres}
      """;

  /** Writes its configuration, and gives the command that runs it as the server's user. */
  List<String> command() {
    Path pgCtl = TestFiles.unchecked(() -> Services.program("pg_ctl", "postgresql").toRealPath());
    Path file =
        TestFiles.write(
            db.home().resolve("patroni.yml"),
            CONFIGURATION.formatted(
                name,
                db.address(),
                apiPort,
                String.join(",", etcd),
                timings,
                db.port(),
                db.dataDir(),
                Objects.requireNonNull(pgCtl.getParent()),
                db.home()));
    List<String> words = new ArrayList<>();
    if (Services.isRoot()) {
      words.addAll(List.of("setpriv", "--reuid=postgres", "--regid=postgres", "--init-groups"));
    }
    // An empty environment, since PATRONI_* and PG* variables override the file.
    words.addAll(List.of("env", "-i", "-C", "/", "PATH=/usr/bin:/bin", "HOME=" + db.home()));
    words.addAll(List.of(Services.program("patroni", PACKAGES).toString(), file.toString()));
    return words;
  }

  Path log() {
    return db.home().resolve("patroni.log");
  }
}
