package io.fenceline.lab.hosts;

import io.fenceline.lab.support.TestFiles;
import io.fenceline.testkit.postgres.Database;
import io.fenceline.testkit.systemd.SystemdHost;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.TreeMap;

/** The WAL archive that both sites write to, and the base backup from before the first move. */
public final class WalArchive {
  static final String DIRECTORY = SystemdHost.SHARED + "/archive";
  static final String BASE_BACKUP = SystemdHost.SHARED + "/base-backup";

  private static final int RESTORED_PORT = 5433;

  private final HostsLab lab;
  private final Path directory;

  WalArchive(HostsLab lab) {
    this.lab = lab;
    this.directory = lab.witness.shared().resolve("archive");
  }

  /** Ends the owner's present segment, waits until it is archived, and returns its name. */
  public String flush(DatabaseHost owner) {
    owner.query("select pg_logical_emit_message(true, 'lab', 'so that the segment is not empty')");
    String last = owner.query("select pg_walfile_name(pg_switch_wal())");
    lab.await(last + " in the archive", () -> Files.exists(directory.resolve(last)));
    return last;
  }

  /** The files that the archive lacks for a recovery from the base backup up to this one. */
  public List<String> gapsBefore(String last) {
    long segmentBytes = TestFiles.unchecked(() -> Files.size(directory.resolve(last)));
    long perLog = (1L << 32) / segmentBytes;
    long lastTimeline = hex(last.substring(0, 8));
    String label = TestFiles.read(directory.resolveSibling("base-backup/backup_label"));
    long firstSegment = segmentNumber(label.split("\\(file |\\)", -1)[1], perLog);
    long lastSegment = segmentNumber(last, perLog);
    List<String> needed = new ArrayList<>();

    // Each line of a history names a timeline and where it ended. The segment in which one ends is
    // read from the next timeline, which starts with a copy of it.
    TreeMap<Long, Long> timelineByEnd = new TreeMap<>();
    timelineByEnd.put(Long.MAX_VALUE, lastTimeline);
    for (String line : TestFiles.read(directory.resolve(history(lastTimeline))).split("\n", -1)) {
      if (!line.isBlank()) {
        String[] fields = line.split("[\t/]", -1);
        long end = ((hex(fields[1]) << 32) + hex(fields[2])) / segmentBytes;
        timelineByEnd.putIfAbsent(end, Long.parseLong(fields[0]));
      }
    }
    for (long timeline = 2; timeline <= lastTimeline; timeline++) {
      needed.add(history(timeline));
    }
    for (long segment = firstSegment; segment <= lastSegment; segment++) {
      long timeline = timelineByEnd.higherEntry(segment).getValue();
      needed.add("%08X%08X%08X".formatted(timeline, segment / perLog, segment % perLog));
    }
    return needed.stream().filter(name -> !Files.exists(directory.resolve(name))).toList();
  }

  /** Recovers the base backup on the witness, from the archive alone, as far as that reaches. */
  public Database restore() {
    lab.witness.sh(
        """
        data=/var/lib/postgresql/restored
        pg_ctl="runuser -u postgres -- /usr/lib/postgresql/$1/bin/pg_ctl --pgdata=$data --log=$data.log"
        if [[ -e $data ]]; then $pg_ctl stop --mode=immediate; rm -r $data; fi
        cp -a "$2" $data
        cd $data
        rm -r standby.signal postgresql.auto.conf pg_wal/0*
        touch recovery.signal pg_ident.conf
        echo 'local all postgres peer' >pg_hba.conf
        printf '%s\\n' "port = $4" "restore_command = 'cp $3/%f %p'" 'fsync = off' >postgresql.conf
        $pg_ctl start --timeout=240 || { tail $data.log; exit 1; }
        """,
        lab.witness.postgresVersion(), BASE_BACKUP, DIRECTORY, "" + RESTORED_PORT);
    Database restored = new Restored(lab.witness);
    lab.await("the restore's end", () -> restored.query("select pg_is_in_recovery()").equals("f"));
    return restored;
  }

  private static long segmentNumber(String file, long perLog) {
    return hex(file.substring(8, 16)) * perLog + hex(file.substring(16));
  }

  private static String history(long timeline) {
    return "%08X.history".formatted(timeline);
  }

  private static long hex(String digits) {
    return Long.parseLong(digits, 16);
  }

  private record Restored(RealHost host) implements Database {
    @Override
    public String address() {
      return host.address();
    }

    @Override
    public int port() {
      return RESTORED_PORT;
    }

    @Override
    public String query(String sql) {
      return DatabaseHost.query(host, RESTORED_PORT, sql);
    }
  }
}
