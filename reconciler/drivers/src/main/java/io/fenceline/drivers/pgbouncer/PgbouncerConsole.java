package io.fenceline.drivers.pgbouncer;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.fenceline.driver.ConfigurationException;
import io.fenceline.driver.Deadline;
import io.fenceline.driver.DeviceException;
import io.fenceline.driver.Host;
import io.fenceline.driver.Settings;
import io.fenceline.drivers.support.DeadlineSocket;
import io.fenceline.drivers.support.DeviceText;
import io.fenceline.drivers.support.IpAddresses;
import io.fenceline.drivers.support.NoAnswerException;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.net.UnixDomainSocketAddress;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.postgresql.shaded.com.ongres.scram.client.ScramClient;
import org.postgresql.shaded.com.ongres.scram.common.exception.ScramException;
import org.postgresql.util.MD5Digest;

/**
 * One connection to PgBouncer's admin console, which stays open between calls because a login takes
 * longer than all the commands of a switchover. It is not thread-safe.
 *
 * <p>It speaks PostgreSQL's simple query protocol itself. The JDBC driver cannot log in: it takes
 * PgBouncer's version for an old server's, and sends a SET that the console refuses.
 */
final class PgbouncerConsole implements AutoCloseable {
  private static final int PROTOCOL_3 = 3 << 16;
  private static final int MAX_MESSAGE_BYTES = 1 << 20;

  /** What follows a column's name in a row description. */
  private static final int COLUMN_TYPE_BYTES = 18;

  // The requests of a login.
  private static final int LOGIN_ACCEPTED = 0;
  private static final int PLAIN_PASSWORD = 3;
  private static final int MD5_PASSWORD = 5;
  private static final int SASL_START = 10;

  private record ConsoleMessage(char type, ByteBuffer body) {}

  private final Settings settings;
  private final Host host;
  private @Nullable DeadlineSocket socket;
  private String password = "";

  PgbouncerConsole(Settings settings, Host host) {
    this.settings = settings;
    this.host = host;
  }

  static int port(Settings settings) {
    return settings.number("port").orElse(6432).intValue();
  }

  String name() {
    return "PgBouncer at " + IpAddresses.bracketed(hostSetting()) + ":" + port(settings);
  }

  /** The rows of {@code SHOW subject}, by column name. A null is an empty string. */
  List<Map<String, String>> show(String subject, Deadline deadline) {
    boolean reused = socket != null;
    try {
      return run(deadline, "SHOW " + subject);
    } catch (DeviceException e) {
      // PgBouncer may have restarted since the connection was last used.
      if (!reused || socket != null || deadline.expired()) {
        throw e;
      }
      return run(deadline, "SHOW " + subject);
    }
  }

  /**
   * Sends the commands in one write, so that PgBouncer gets all of them even if this node dies.
   * After a time-out the connection is dropped, since its answer may still come.
   */
  List<Map<String, String>> run(Deadline deadline, String... commands) {
    List<Map<String, String>> rows = new ArrayList<>();
    String refusal = null;
    try {
      if (socket == null) {
        logIn(deadline);
      }
      ByteArrayOutputStream request = new ByteArrayOutputStream();
      for (String command : commands) {
        request.writeBytes(frame("Q", terminated(command)));
      }
      connected().write(request.toByteArray(), deadline);
      List<String> columns = List.of();
      for (int answered = 0; answered < commands.length; ) {
        ConsoleMessage message = receive(deadline);
        switch (message.type()) {
          case 'T' -> columns = columns(message.body());
          case 'D' -> rows.add(row(columns, message.body()));
          case 'E' -> refusal = commands[answered] + ": " + errorText(message.body());
          case 'Z' -> answered++;
          default -> {}
        }
      }
    } catch (IOException | NoAnswerException e) {
      close();
      throw new NoAnswerException("no answer from " + name() + ": " + DeviceText.messageOf(e));
    } catch (RuntimeException e) {
      close();
      throw e;
    }
    if (refusal != null) {
      throw new DeviceException(name() + " refused " + refusal);
    }
    return rows;
  }

  @Override
  public void close() {
    if (socket != null) {
      socket.close();
      socket = null;
    }
  }

  private String hostSetting() {
    return settings.optionalText("host").orElse("127.0.0.1");
  }

  private SocketAddress address() {
    return hostSetting().startsWith("/")
        ? UnixDomainSocketAddress.of(Path.of(hostSetting(), ".s.PGSQL." + port(settings)))
        : new InetSocketAddress(hostSetting(), port(settings));
  }

  private void logIn(Deadline deadline) throws IOException {
    String user = settings.text("user");
    password = settings.secret("password", host).orElse("");
    socket = DeadlineSocket.connect(address(), deadline);
    byte[] parameters =
        terminated("user\0" + user + "\0database\0pgbouncer\0application_name\0fenceline\0");
    socket.write(frame("", integer(PROTOCOL_3), parameters), deadline);
    ByteBuffer request = loginMessage('R', deadline);
    int method = request.getInt();
    if (method != LOGIN_ACCEPTED) {
      if (password.isEmpty()) {
        throw new ConfigurationException(name() + " asks for a password: set with.password");
      }
      switch (method) {
        case PLAIN_PASSWORD -> answerLogin(deadline, terminated(password));
        case MD5_PASSWORD ->
            answerLogin(
                deadline,
                MD5Digest.encode(
                    user.getBytes(UTF_8), password.getBytes(UTF_8), integer(request.getInt())),
                new byte[1]);
        case SASL_START -> logInWithScram(deadline);
        default ->
            throw new ConfigurationException(
                name() + " asks for a login other than scram-sha-256, md5 or plain");
      }
    }
    loginMessage('Z', deadline);
  }

  private void logInWithScram(Deadline deadline) throws IOException {
    String mechanism = "SCRAM-SHA-256";
    try {
      ScramClient scram =
          ScramClient.builder()
              .advertisedMechanisms(List.of(mechanism))
              .username("*")
              .password(password.toCharArray())
              .build();
      byte[] first = scram.clientFirstMessage().toString().getBytes(UTF_8);
      answerLogin(deadline, terminated(mechanism), integer(first.length), first);
      scram.serverFirstMessage(scramChallenge(deadline));
      answerLogin(deadline, scram.clientFinalMessage().toString().getBytes(UTF_8));
      scram.serverFinalMessage(scramChallenge(deadline));
    } catch (ScramException | IllegalArgumentException e) {
      throw new ConfigurationException(
          "the SCRAM login at " + name() + " failed: " + quote(DeviceText.messageOf(e)));
    }
  }

  private String scramChallenge(Deadline deadline) throws IOException {
    return UTF_8.decode(loginMessage('R', deadline).position(Integer.BYTES)).toString();
  }

  private void answerLogin(Deadline deadline, byte[]... parts) throws IOException {
    connected().write(frame("p", parts), deadline);
  }

  /** Skips to the next message of a type. */
  private ByteBuffer loginMessage(char type, Deadline deadline) throws IOException {
    while (true) {
      ConsoleMessage message = receive(deadline);
      if (message.type() == type) {
        return message.body();
      } else if (message.type() == 'E') {
        throw new ConfigurationException(
            "%s refused the login of %s: %s"
                .formatted(name(), settings.text("user"), errorText(message.body())));
      }
    }
  }

  private ConsoleMessage receive(Deadline deadline) throws IOException {
    ByteBuffer header = connected().read(1 + Integer.BYTES, deadline);
    char type = (char) header.get();
    int length = header.getInt() - Integer.BYTES;
    if (length < 0 || length > MAX_MESSAGE_BYTES) {
      throw new ConfigurationException(name() + " does not speak PostgreSQL's protocol");
    }
    return new ConsoleMessage(type, connected().read(length, deadline));
  }

  private DeadlineSocket connected() {
    return Objects.requireNonNull(socket);
  }

  private static List<String> columns(ByteBuffer body) {
    List<String> names = new ArrayList<>();
    for (int left = body.getShort(); left > 0; left--) {
      names.add(nextString(body));
      body.position(body.position() + COLUMN_TYPE_BYTES);
    }
    return names;
  }

  private static Map<String, String> row(List<String> columns, ByteBuffer body) {
    Map<String, String> row = new HashMap<>();
    for (String column : columns.subList(0, body.getShort())) {
      byte[] value = new byte[Math.max(0, body.getInt())];
      body.get(value);
      row.put(column, new String(value, UTF_8));
    }
    return row;
  }

  private String errorText(ByteBuffer body) {
    for (String field = nextString(body); !field.isEmpty(); field = nextString(body)) {
      if (field.startsWith("M")) {
        return quote(field.substring(1));
      }
    }
    return "no reason given";
  }

  private String quote(String text) {
    return DeviceText.quote(text, List.of(password));
  }

  private static String nextString(ByteBuffer body) {
    ByteArrayOutputStream text = new ByteArrayOutputStream();
    for (byte next = body.get(); next != 0; next = body.get()) {
      text.write(next);
    }
    return text.toString(UTF_8);
  }

  /** A message. Only the first of a connection has no type. */
  private static byte[] frame(String type, byte[]... parts) {
    ByteArrayOutputStream message = new ByteArrayOutputStream();
    message.writeBytes(type.getBytes(UTF_8));
    message.writeBytes(integer(Integer.BYTES + Stream.of(parts).mapToInt(p -> p.length).sum()));
    Stream.of(parts).forEach(message::writeBytes);
    return message.toByteArray();
  }

  private static byte[] terminated(String text) {
    return (text + '\0').getBytes(UTF_8);
  }

  private static byte[] integer(int value) {
    return ByteBuffer.allocate(Integer.BYTES).putInt(value).array();
  }
}
