package io.fenceline.testkit.etcd;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.URI;
import java.time.Duration;
import java.util.Arrays;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;

/** Holds every byte to and from a loopback port for a while. It lasts as long as the JVM. */
public final class SlowLink {
  private final URI behind;
  private final Supplier<Duration> roundTrip;
  private final ScheduledExecutorService wire =
      Executors.newSingleThreadScheduledExecutor(SlowLink::daemon);

  private SlowLink(URI behind, Supplier<Duration> roundTrip) {
    this.behind = behind;
    this.roundTrip = roundTrip;
  }

  /** The round trip may grow; if it shrank, bytes would overtake one another. */
  public static URI to(URI behind, Supplier<Duration> roundTrip) {
    try {
      ServerSocket door = new ServerSocket(0, 0, InetAddress.getLoopbackAddress());
      daemon(() -> new SlowLink(behind, roundTrip).serve(door)).start();
      return URI.create("http://127.0.0.1:" + door.getLocalPort());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private void serve(ServerSocket door) {
    while (true) {
      try {
        join(door.accept());
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }
  }

  private void join(Socket near) {
    try {
      Socket far = new Socket(behind.getHost(), behind.getPort());
      daemon(() -> copy(near, far)).start();
      daemon(() -> copy(far, near)).start();
    } catch (IOException notUpYet) {
      later(near::close);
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
            roundTrip.get().toNanos() / 2,
            TimeUnit.NANOSECONDS);
  }

  private static Thread daemon(Runnable task) {
    Thread thread = new Thread(task, "slow-link");
    thread.setDaemon(true);
    return thread;
  }
}
