package io.fenceline.lab.leases;

import io.fenceline.testkit.Services;
import java.nio.file.Path;
import java.util.Map;

/**
 * The real HAProxy on the example configuration, with loopback addresses from its environment. Its
 * witness is down.
 */
record Haproxy(Program program, int port) implements AutoCloseable {
  /** A site's ports. */
  record Site(int database, int node) {}

  static Haproxy start(Path directory, String token, Site dc1, Site dc2) {
    int port = Services.freePort();
    ProcessBuilder builder =
        new ProcessBuilder(
            Services.program("haproxy", "haproxy").toString(),
            "-db",
            "-f",
            Program.example("haproxy.cfg").toString());
    Map<String, String> environment = builder.environment();
    environment.clear();
    environment.put("FENCELINE_TOKEN", token);
    environment.put("LISTEN", "127.0.0.1:" + port);
    environment.put("CHECK_PORT", String.valueOf(Services.freePort()));
    environment.put("WITNESS_NODE", "127.0.0.1:" + Services.freePort());
    Map.of("DC1", dc1, "DC2", dc2)
        .forEach(
            (name, site) -> {
              environment.put(name + "_DATABASE", "127.0.0.1:" + site.database());
              environment.put(name + "_NODE", "127.0.0.1:" + site.node());
            });
    return new Haproxy(Program.start(builder, directory), port);
  }

  /** How often it has marked a server, such as {@code database/dc1}, down. */
  long timesDown(String server) {
    return program
        .output()
        .lines()
        .filter(line -> line.matches("<\\d>Server " + server + " is DOWN.*"))
        .count();
  }

  @Override
  public void close() {
    program.close();
  }
}
