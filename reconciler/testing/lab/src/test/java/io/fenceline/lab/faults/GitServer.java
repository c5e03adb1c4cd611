package io.fenceline.lab.faults;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.InetSocketAddress;
import java.util.concurrent.Executors;
import java.util.zip.GZIPInputStream;
import org.eclipse.jgit.api.Git;
import org.eclipse.jgit.transport.PacketLineOut;
import org.eclipse.jgit.transport.RefAdvertiser;
import org.eclipse.jgit.transport.UploadPack;

/** A program inside the lab that serves the repository in its argument by Git's smart HTTP. */
final class GitServer {
  static final String ADDRESS = "10.7.0.11";
  static final int PORT = 8080;
  static final String URL = "http://" + ADDRESS + ":" + PORT + "/plans.git";

  private GitServer() {}

  public static void main(String[] arguments) throws IOException {
    HttpServer server = HttpServer.create(new InetSocketAddress(ADDRESS, PORT), 0);
    server.setExecutor(Executors.newCachedThreadPool());
    server.createContext("/", exchange -> serve(exchange, new File(arguments[0])));
    server.start();
  }

  private static void serve(HttpExchange exchange, File repository) throws IOException {
    boolean listing = exchange.getRequestMethod().equals("GET");
    try (exchange;
        Git git = Git.open(repository);
        UploadPack upload = new UploadPack(git.getRepository())) {
      upload.setBiDirectionalPipe(false);
      exchange
          .getResponseHeaders()
          .add(
              "Content-Type",
              "application/x-git-upload-pack-" + (listing ? "advertisement" : "result"));
      exchange.sendResponseHeaders(200, 0);
      OutputStream out = exchange.getResponseBody();
      if (listing) {
        upload.sendAdvertisedRefs(
            new RefAdvertiser.PacketLineOutRefAdvertiser(new PacketLineOut(out)),
            "git-upload-pack");
      } else {
        InputStream in = exchange.getRequestBody();
        boolean zipped = exchange.getRequestHeaders().containsKey("Content-Encoding");
        upload.upload(zipped ? new GZIPInputStream(in) : in, out, null);
      }
    }
  }
}
