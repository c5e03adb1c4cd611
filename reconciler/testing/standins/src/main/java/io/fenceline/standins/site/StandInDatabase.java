package io.fenceline.standins.site;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.net.HttpURLConnection;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.SocketException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.util.List;

/**
 * A stand-in database, as a process of its own. It logs each write that it accepts.
 *
 * <p>It asks for its lease once, before its first write; from then on only a fence stops it. If it
 * starts in its primary shape, its site's applications have writes left over from before the crash,
 * and send them to the other site.
 */
public final class StandInDatabase {
  private static final int REPLAY_MILLIS = 100;
  private static final int LEASE_TIMEOUT_MILLIS = 3000;

  private final SiteFiles files;
  private boolean leased;

  private StandInDatabase(SiteFiles files) {
    this.files = files;
  }

  /** Takes its own site's directory, and the other site's. */
  public static void main(String[] args) throws IOException {
    SiteFiles files = new SiteFiles(Path.of(args[0]));
    new Thread(StandInDatabase::endWithParent).start();
    new Thread(() -> replay(files, new SiteFiles(Path.of(args[1])))).start();
    new StandInDatabase(files).serve();
  }

  private void serve() throws IOException {
    try (ServerSocket server = new ServerSocket(0, 0, InetAddress.getLoopbackAddress())) {
      Path draft = files.directory().resolve("port.new");
      Files.writeString(draft, server.getLocalPort() + "\n");
      Files.move(draft, files.port(), StandardCopyOption.ATOMIC_MOVE);
      while (true) {
        try (Socket socket = server.accept()) {
          String request =
              new BufferedReader(new InputStreamReader(socket.getInputStream(), UTF_8)).readLine();
          if (request != null && request.matches("\\S+ [0-9]{1,18}")) {
            String[] words = request.split(" ", -1);
            write(words[0], Long.parseLong(words[1]));
          }
        } catch (SocketException e) {
          // The sender lost power.
        }
      }
    }
  }

  private void write(String origin, long number) throws IOException {
    boolean reckless = Files.exists(files.ignoresLease());
    if (Files.exists(files.standby())) {
      return;
    }
    leased = leased || reckless || holdsLease();
    if (leased) {
      boolean shielded =
          !origin.equals(LoggedWrite.CLIENT) && Files.exists(files.shield()) && !reckless;
      LoggedWrite write =
          new LoggedWrite(!shielded, origin, number, SiteFiles.numberIn(files.generation()));
      Files.writeString(
          files.writes(),
          write.line() + "\n",
          StandardOpenOption.CREATE,
          StandardOpenOption.APPEND);
    }
  }

  /** No answer is a no. */
  private boolean holdsLease() {
    try {
      List<String> lease = Files.readAllLines(files.lease());
      HttpURLConnection request =
          (HttpURLConnection)
              URI.create(lease.get(0)).toURL().openConnection(java.net.Proxy.NO_PROXY);
      request.setRequestMethod("HEAD");
      request.setRequestProperty("Authorization", "Bearer " + lease.get(1));
      request.setReadTimeout(LEASE_TIMEOUT_MILLIS);
      return request.getResponseCode() == HttpURLConnection.HTTP_OK;
    } catch (IOException e) {
      return false;
    }
  }

  private static void replay(SiteFiles own, SiteFiles other) {
    try {
      long crashedAt = SiteFiles.numberIn(own.generation());
      long number = 0;
      while (!Files.exists(own.standby()) && SiteFiles.numberIn(own.generation()) == crashedAt) {
        other.send(own.site(), ++number);
        Thread.sleep(REPLAY_MILLIS);
      }
    } catch (IOException | InterruptedException e) {
      throw new IllegalStateException(e);
    }
  }

  /** The pipe closes however the parent ends, so that no workload is ever left behind. */
  private static void endWithParent() {
    try {
      System.in.transferTo(OutputStream.nullOutputStream());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    } finally {
      Runtime.getRuntime().halt(0);
    }
  }
}
