package io.fenceline.lab.bench;

import io.fenceline.lab.support.Disk;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.URI;
import java.time.Duration;
import java.util.Arrays;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;

/** Holds every byte to and from a loopback port for a while. It lasts as long as the JVM. */
final class SlowLink {
  private final URI behind;
  private final long oneWayNanos;
  private final ScheduledExecutorService wire =
      Executors.newSingleThreadScheduledExecutor(SlowLink::daemon);

  private SlowLink(URI behind, Duration roundTrip) {
    this.behind = behind;
    this.oneWayNanos = roundTrip.toNanos() / 2;
  }

  static URI to(URI behind, Duration roundTrip) {
    ServerSocket door =
        Disk.unchecked(() -> new ServerSocket(0, 0, InetAddress.getLoopbackAddress()));
    daemon(() -> new SlowLink(behind, roundTrip).serve(door)).start();
    return URI.create("http://127.0.0.1:" + door.getLocalPort());
  }

  private void serve(ServerSocket door) {
    while (true) {
      Socket near = Disk.unchecked(door::accept);
      try {
        Socket far = new Socket(behind.getHost(), behind.getPort());
        daemon(() -> copy(near, far)).start();
        daemon(() -> copy(far, near)).start();
      } catch (IOException notUpYet) {
        later(near::close);
      }
    }
  }

  private void copy(Socket from, Socket to) {
    byte[] buffer = new byte[64 << 10];
    try {
      to.setTcpNoDelay(true);
      for (int length; (length = from.getInputStream().read(buffer)) >= 0; ) {
        byte[] bytes = Arrays.copyOf(buffer, length);
        later(() -> to.getOutputStream().write(bytes));
      }
    } catch (IOException ended) {
      // Closing the other socket passes that on.
    }
    later(to::close);
  }

  private interface Delivery {
    void run() throws IOException;
  }

  private void later(Delivery delivery) {
    var unused =
        wire.schedule(
            () -> {
              delivery.run();
              return null;
            },
            oneWayNanos,
            TimeUnit.NANOSECONDS);
  }

  private static Thread daemon(Runnable task) {
    Thread thread = new Thread(task, "slow-link");
    thread.setDaemon(true);
    return thread;
  }
}
