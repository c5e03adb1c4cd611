package io.fenceline.cli.command;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.Writer;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.Map;

/**
 * Runs the common commands against a stub on loopback. {@code bin/archive-classes} records the
 * classes that they load in a class-data archive, which halves the time that a command takes.
 */
public final class ClassArchiveRun {
  /** Enough of a lease, a page of history and an accepted command for each to be read. */
  private static final byte[] RESPONSE =
      """
      {"known": true, "operation": "op", "items": [{"tick": 1, "at": "2027-01-01T00:00:00Z",
       "generation": 1, "event": "COMPLETED", "who": "", "why": "", "message": ""}]}
      """
          .getBytes(UTF_8);

  private ClassArchiveRun() {}

  /** Takes a directory of plans. */
  public static void main(String[] args) throws IOException {
    HttpServer node =
        HttpServer.create(
            new InetSocketAddress(InetAddress.getByAddress(new byte[] {127, 0, 0, 1}), 0), 0);
    node.createContext(
        "/",
        exchange -> {
          try (exchange) {
            exchange.getResponseHeaders().add("Content-Type", "application/json");
            int status = exchange.getRequestMethod().equals("GET") ? 200 : 202;
            exchange.sendResponseHeaders(status, RESPONSE.length);
            exchange.getResponseBody().write(RESPONSE);
          }
        });
    node.start();
    Map<String, String> environment =
        Map.of(
            "FENCELINE_SERVER",
            "http://127.0.0.1:" + node.getAddress().getPort(),
            "FENCELINE_TOKEN",
            "none");
    PrintWriter nowhere = new PrintWriter(Writer.nullWriter());
    Main.run(environment, nowhere, nowhere, "validate", args[0]);
    Main.run(environment, nowhere, nowhere, "status");
    Main.run(environment, nowhere, nowhere, "history", "plan");
    Main.run(environment, nowhere, nowhere, "lease", "plan", "--site=site");
    Main.run(environment, nowhere, nowhere, "failover", "plan", "--to=site", "--no-wait");
    Main.run(environment, nowhere, nowhere, "--version");
    node.stop(0);
  }
}
