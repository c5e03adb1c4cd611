package io.fenceline.lab.peers;

import io.fenceline.lab.support.TestFiles;
import io.fenceline.testkit.postgres.PostgresServer;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;

/** Eight {@code pgbench} clients on a primary's own host, each committing one row at a time. */
final class InsertLoad {
  private final PostgresServer db;
  private final Path script;

  InsertLoad(PostgresServer db) {
    this.db = db;
    db.query("create table load (at timestamptz default now())");
    script = TestFiles.write(db.home().resolve("load.sql"), "insert into load default values;\n");
  }

  /** Returns the commits a second. The options are further ones for {@code pgbench}. */
  double run(Duration length, String... options) {
    List<String> words = new ArrayList<>(List.of(options));
    words.addAll(
        List.of(
            "--no-vacuum",
            "--client=8",
            "--time=" + length.toSeconds(),
            "--file=" + script,
            "--host=" + db.address(),
            "--username=postgres",
            "postgres"));
    String said = db.run("pgbench", words.toArray(String[]::new));
    return Double.parseDouble(said.replaceFirst("(?s).*tps = ([\\d.]+).*", "$1"));
  }
}
