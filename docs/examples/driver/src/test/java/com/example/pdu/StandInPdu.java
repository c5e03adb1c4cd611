package com.example.pdu;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** The PDU, on loopback. Every outlet starts on. */
public final class StandInPdu implements AutoCloseable {
  public static final String TOKEN = "s3cret-of-the-pdu";

  private final ServerSocket listener = new ServerSocket(0, 0, InetAddress.getLoopbackAddress());
  private final Set<String> off = ConcurrentHashMap.newKeySet();
  volatile boolean lying;
  volatile boolean echoing;

  public StandInPdu() throws IOException {
    Thread thread = new Thread(this::serve, "stand-in-pdu");
    thread.setDaemon(true);
    thread.start();
  }

  public int port() {
    return listener.getLocalPort();
  }

  public boolean isOff(int outlet) {
    return off.contains(Integer.toString(outlet));
  }

  private void serve() {
    while (!listener.isClosed()) {
      try (Socket client = listener.accept()) {
        String request =
            new BufferedReader(new InputStreamReader(client.getInputStream(), UTF_8)).readLine();
        client.getOutputStream().write((answer(String.valueOf(request)) + "\n").getBytes(UTF_8));
      } catch (IOException gone) {
        // The client gave up, or the PDU was closed.
      }
    }
  }

  private String answer(String request) {
    String[] words = request.split(" ", -1);
    if (echoing || words.length != 3 || !words[2].equals(TOKEN)) {
      return "refused: " + request;
    } else if (words[0].equals("get")) {
      return off.contains(words[1]) ? "off" : "on";
    } else if (!lying && words[0].equals("off")) {
      off.add(words[1]);
    } else if (!lying) {
      off.remove(words[1]);
    }
    return "ok";
  }

  @Override
  public void close() throws IOException {
    listener.close();
  }
}
