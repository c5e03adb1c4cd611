package io.fenceline.conformance;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * Stands between a driver and a TCP device on loopback, to count connections and to make the device
 * dead or hung. Give the driver {@link #port} in place of the device's.
 */
public final class Relay implements AutoCloseable {
  private final InetAddress loopback = InetAddress.getLoopbackAddress();
  private final Set<Socket> clients = ConcurrentHashMap.newKeySet();
  private final ServerSocket listener;
  private final int devicePort;
  private volatile @Nullable Fault fault;

  public Relay(int devicePort) {
    this.devicePort = devicePort;
    try {
      listener = new ServerSocket(0, 0, loopback);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    background(this::accept);
  }

  public int port() {
    return listener.getLocalPort();
  }

  /** The connections that neither side has closed. */
  public int openConnections() {
    return clients.size();
  }

  /** Resets every connection, old and new. */
  public Repair kill() {
    fault = Fault.DEAD;
    clients.forEach(Relay::reset);
    return this::heal;
  }

  /** Swallows whatever the driver sends. */
  public Repair hang() {
    fault = Fault.HUNG;
    return this::heal;
  }

  private void heal() {
    clients.forEach(Relay::reset);
    fault = null;
  }

  private void accept() {
    try {
      while (true) {
        Socket client = listener.accept();
        clients.add(client);
        background(() -> serve(client));
      }
    } catch (IOException closed) {
      clients.forEach(Relay::reset);
    }
  }

  private void serve(Socket client) {
    try (client) {
      if (fault == Fault.DEAD) {
        reset(client);
      } else if (fault == Fault.HUNG) {
        client.getInputStream().transferTo(OutputStream.nullOutputStream());
      } else {
        try (Socket device = new Socket(loopback, devicePort)) {
          background(() -> copy(device, client));
          copy(client, device);
        }
      }
    } catch (IOException ended) {
      // The driver sees the connection close.
    } finally {
      clients.remove(client);
    }
  }

  private void copy(Socket from, Socket to) {
    byte[] buffer = new byte[8192];
    try (to) {
      to.setTcpNoDelay(true);
      InputStream in = from.getInputStream();
      for (int length = in.read(buffer); length >= 0; length = in.read(buffer)) {
        if (fault == null) {
          to.getOutputStream().write(buffer, 0, length);
        }
      }
    } catch (IOException ended) {
      // Closing the other socket ends the other direction too.
    }
  }

  private static void reset(Socket socket) {
    try (socket) {
      socket.setSoLinger(true, 0);
    } catch (IOException alreadyClosed) {
      // Nothing is left to reset.
    }
  }

  private static void background(Runnable task) {
    Thread thread = new Thread(task, "conformance-relay");
    thread.setDaemon(true);
    thread.start();
  }

  @Override
  public void close() throws IOException {
    listener.close();
  }
}
