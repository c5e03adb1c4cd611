package io.fenceline.cli.command;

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
            exchange.sendResponseHeaders(exchange.getRequestMethod().equals("GET") ? 200 : 202, 2);
            exchange.getResponseBody().write(new byte[] {'{', '}'});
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
    Main.run(environment, nowhere, nowhere, "failover", "plan", "--to=site", "--no-wait");
    Main.run(environment, nowhere, nowhere, "--version");
    node.stop(0);
  }
}
