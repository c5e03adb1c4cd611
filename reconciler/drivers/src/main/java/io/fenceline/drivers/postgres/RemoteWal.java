package io.fenceline.drivers.postgres;

import io.fenceline.driver.Deadline;
import io.fenceline.driver.DeviceException;
import io.fenceline.drivers.postgres.ForkPoint.WalContent;
import io.fenceline.drivers.support.Subprocess;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/**
 * Reads pages of another server's WAL. It uses SQL if the superuser may connect, and otherwise
 * pg_receivewal, which needs only the right to replicate.
 */
record RemoteWal(
    UpstreamServer server,
    WalHistory history,
    long segmentBytes,
    DataDirectory local,
    Deadline deadline)
    implements WalContent {
  @Override
  public List<String> digests(List<WalSample> samples) {
    return server.unlessRefused(() -> read(samples)).orElseGet(() -> stream(samples));
  }

  private List<String> read(List<WalSample> samples) {
    String[] queries =
        samples.stream()
            .map(
                sample ->
                    String.format(
                        Locale.ROOT,
                        "select encode(pg_read_binary_file('pg_wal/%s', %d, %d, true), 'hex')",
                        file(sample),
                        offset(sample),
                        WalSample.PAGE_BYTES))
            .toArray(String[]::new);
    List<String> pages = server.superuser().query(deadline, queries);
    List<String> digests = new ArrayList<>();
    for (int i = 0; i < samples.size(); i++) {
      digests.add(samples.get(i).digest(HexFormat.of().parseHex(pages.get(i))));
    }
    return digests;
  }

  private List<String> stream(List<WalSample> samples) {
    Map<WalSample, String> digests = new HashMap<>();
    for (String file : samples.stream().map(this::file).distinct().toList()) {
      digests.putAll(
          stream(file, samples.stream().filter(sample -> file(sample).equals(file)).toList()));
    }
    return samples.stream().map(sample -> digests.getOrDefault(sample, WalSample.UNKNOWN)).toList();
  }

  private Map<WalSample, String> stream(String file, List<WalSample> samples) {
    DataDirectory scratch = scratchFor(file);

    try {
      // pg_receivewal stops once it is past --endpos.
      Lsn last =
          new Lsn(
              samples.stream().mapToLong(sample -> sample.to().bytes()).max().orElseThrow() - 1);
      List<String> arguments =
          List.of(
              "--directory=" + scratch.path(),
              "--endpos=" + last,
              "--no-loop",
              "--no-sync",
              "--no-password");
      Subprocess.Result result = server.runReplicationClient("pg_receivewal", arguments, deadline);
      if (!result.err().contains(file)) {
        // An error that names the file means that the server has recycled it, which is no failure.
        result.orThrow();
      }
      String name = scratch.has(file) ? file : file + ".partial";
      Map<WalSample, String> digests = new HashMap<>();
      samples.forEach(
          sample ->
              digests.put(
                  sample,
                  sample.digest(scratch.readBytes(name, offset(sample), WalSample.PAGE_BYTES))));
      return digests;
    } finally {
      scratch.list(".").forEach(scratch::delete);
      scratch.path().toFile().delete();
    }
  }

  /**
   * A temporary directory with an empty partial segment. pg_receivewal has no option for where to
   * start, and resumes at the unfinished segment that it finds.
   */
  private DataDirectory scratchFor(String file) {
    try {
      Path scratch = FileTools.newTemporaryDirectory("fenceline-wal");
      local.chownToOwner(Files.createFile(scratch.resolve(file + ".partial")));
      local.chownToOwner(scratch);
      return new DataDirectory(scratch);
    } catch (IOException e) {
      throw new DeviceException("cannot make a temporary directory in which to compare WAL: " + e);
    }
  }

  private String file(WalSample sample) {
    return history.walFile(sample.page(), segmentBytes);
  }

  private long offset(WalSample sample) {
    return sample.page().bytes() % segmentBytes;
  }
}
