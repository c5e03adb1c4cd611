package com.example.pdu;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.fenceline.driver.Call;
import io.fenceline.driver.Deadline;
import io.fenceline.driver.DeviceException;
import io.fenceline.driver.Fence;
import io.fenceline.driver.Host;
import io.fenceline.driver.Outcome;
import io.fenceline.driver.Reading;
import io.fenceline.driver.Settings;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.net.SocketTimeoutException;

/** One outlet. The PDU reads a line, "VERB OUTLET TOKEN", and answers with a line. */
record Outlet(Settings settings, Host host) implements Fence {
  private static final int MAX_ANSWER_BYTES = 1024;

  @Override
  public Reading check(Call call) {
    try {
      String answer = ask("get", call.deadline());
      return switch (answer) {
        // Durable, because this PDU's relays latch: an outlet stays off through a power cut.
        case "off" -> Reading.fenced(true, "the outlet is off");
        case "on" -> Reading.notFenced("the outlet is on");
        default -> Reading.unknown("the PDU said: " + answer);
      };
    } catch (IOException e) {
      return Reading.noAnswer("no answer from the PDU: " + e.getMessage());
    }
  }

  @Override
  public Outcome fence(Call call) {
    return change("off", call);
  }

  @Override
  public Outcome unfence(Call call) {
    return change("on", call);
  }

  /** An "ok" proves nothing, and need not: the node calls check afterwards. */
  private Outcome change(String verb, Call call) {
    try {
      String answer = ask(verb, call.deadline());
      return answer.equals("ok")
          ? Outcome.done("switched " + verb)
          : Outcome.failed("the PDU said: " + answer);
    } catch (IOException e) {
      return Outcome.noAnswer("no answer from the PDU: " + e.getMessage());
    }
  }

  private String ask(String verb, Deadline deadline) throws IOException {
    // Read at each call, so that a new token needs no restart.
    String token = settings.secret("token", host).orElseThrow();
    if (!token.matches("\\S+")) {
      throw new DeviceException("the PDU's token must be one word");
    }
    try (Socket socket = new Socket()) {
      socket.connect(
          new InetSocketAddress(settings.text("host"), number("port")), millisLeft(deadline));
      String request = verb + " " + number("outlet") + " " + token + "\n";
      socket.getOutputStream().write(request.getBytes(UTF_8));
      return readLine(socket, deadline).replace(token, "***");
    }
  }

  /** An interrupt does not end a socket's read, so each one gets the time that is left. */
  private static String readLine(Socket socket, Deadline deadline) throws IOException {
    ByteArrayOutputStream line = new ByteArrayOutputStream();
    while (line.size() < MAX_ANSWER_BYTES) {
      socket.setSoTimeout(millisLeft(deadline));
      int next = socket.getInputStream().read();
      if (next < 0) {
        throw new IOException("it closed the connection");
      } else if (next == '\n') {
        return line.toString(UTF_8);
      }
      line.write(next);
    }
    throw new DeviceException("the PDU's answer is too long");
  }

  /** Never zero, which a socket takes for no limit. */
  private static int millisLeft(Deadline deadline) throws IOException {
    if (deadline.expired()) {
      throw new SocketTimeoutException("the time ran out");
    }
    return (int) deadline.remaining().toMillis() + 1;
  }

  private int number(String key) {
    return settings.number(key).orElseThrow().intValue();
  }
}
