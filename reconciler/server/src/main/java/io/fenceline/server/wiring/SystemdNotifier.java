package io.fenceline.server.wiring;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Tells systemd that the node has started, so that the units ordered after it may start. */
public final class SystemdNotifier {
  private static final Logger LOG = LoggerFactory.getLogger(SystemdNotifier.class);
  private static final String SOCKET = "NOTIFY_SOCKET";

  /**
   * Well below the unit's TimeoutStartSec. Otherwise one hung shield would make systemd kill the
   * node.
   */
  private static final Duration MAX_SHIELD_WAIT = Duration.ofSeconds(60);

  private SystemdNotifier() {}

  /** Returns at once, and does nothing outside a unit of {@code Type=notify}. */
  public static void notifyReady(Map<String, String> environment, CompletableFuture<Void> shields) {
    String socket = environment.get(SOCKET);
    if (socket != null) {
      var unused =
          shields
              .orTimeout(MAX_SHIELD_WAIT.toSeconds(), TimeUnit.SECONDS)
              .whenCompleteAsync(
                  (tried, late) -> {
                    if (late != null) {
                      LOG.warn(
                          "shields are still being raised, and systemd is told not to wait longer");
                    }
                    send(socket);
                  });
    }
  }

  /** Runs systemd-notify, because Java cannot send a datagram on a Unix socket. */
  private static void send(String socket) {
    ProcessBuilder builder = new ProcessBuilder("systemd-notify", "--ready");
    builder.environment().put(SOCKET, socket);
    try {
      Process notify = builder.redirectErrorStream(true).start();
      String said = new String(notify.getInputStream().readAllBytes(), UTF_8);
      if (notify.onExit().join().exitValue() != 0) {
        throw new IOException(said.strip());
      }
    } catch (IOException e) {
      LOG.error("cannot tell systemd that the node has started: {}", e.getMessage());
    }
  }
}
