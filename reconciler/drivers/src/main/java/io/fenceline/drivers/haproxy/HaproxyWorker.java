package io.fenceline.drivers.haproxy;

import inet.ipaddr.IPAddress;
import inet.ipaddr.IPAddressString;
import io.fenceline.driver.Deadline;
import io.fenceline.driver.DeviceException;
import io.fenceline.driver.Settings;
import io.fenceline.drivers.support.DeviceText;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Sends runtime API commands to one HAProxy worker process, during one call.
 *
 * @param viaMaster whether commands must name it
 * @param old whether a reload has replaced it
 */
record HaproxyWorker(
    RuntimeApiSocket socket, long pid, boolean viaMaster, boolean old, Deadline deadline) {
  /** No space, semicolon, backslash, line break or payload marker. */
  private static final Pattern WORD = Pattern.compile("[A-Za-z0-9_.:/@-]+");

  private static final Pattern NAME = Pattern.compile("[A-Za-z0-9_/][A-Za-z0-9_.:/-]{0,254}");

  /** A setting that goes into commands. */
  static String name(Settings settings, String key) {
    String name = settings.text(key);
    if (!NAME.matcher(name).matches()) {
      throw new DeviceException(key + " has a character that HAProxy's commands cannot carry");
    }
    return name;
  }

  static long number(@Nullable String text) {
    if (text == null || !text.matches("\\d{1,18}")) {
      throw new DeviceException("HAProxy's answer lacks a number that it should have");
    }
    return Long.parseLong(text);
  }

  /** The lines of a whole answer. The command is a constant; each argument stays one word. */
  List<String> query(String command, String... arguments) {
    StringBuilder line = new StringBuilder(viaMaster ? "@!" + pid + " " : "").append(command);
    for (String argument : arguments) {
      if (!WORD.matcher(argument).matches()) {
        throw new DeviceException("an argument of '" + command + "' is not one word");
      }
      line.append(' ').append(argument);
    }
    String answer = socket.exchange(line.toString(), deadline);
    List<String> lines = answer.lines().filter(each -> !each.isEmpty()).toList();
    // A list that was cut short would look like one with fewer sessions.
    if (!answer.equals("\n") && !answer.endsWith("\n\n")) {
      throw unexpected(command, lines);
    }
    return lines;
  }

  /** Runs a command that says nothing when it succeeds. */
  void execute(String command, String... arguments) {
    List<String> answer = query(command, arguments);
    if (!answer.isEmpty()) {
      throw unexpected(command, answer);
    }
  }

  /** The rows under a header line that starts with "# ", by column name. */
  List<Map<String, String>> table(String separator, String command, String... arguments) {
    List<String> answer = query(command, arguments);
    List<String> lines = answer.stream().dropWhile(line -> !line.startsWith("# ")).toList();
    if (lines.isEmpty()) {
      throw unexpected(command, answer);
    }
    String[] columns = lines.get(0).substring(2).split(separator, -1);
    List<Map<String, String>> rows = new ArrayList<>();
    for (String line : lines.subList(1, lines.size())) {
      String[] cells = line.split(separator, -1);
      Map<String, String> row = new HashMap<>();
      for (int i = 0; i < Math.min(columns.length, cells.length); i++) {
        row.put(columns[i], cells[i]);
      }
      rows.add(row);
    }
    return rows;
  }

  long info(String field) {
    List<String> answer = query("show info");
    return answer.stream()
        .filter(line -> line.startsWith(field + ": "))
        .map(line -> number(line.substring(field.length() + 2)))
        .findFirst()
        .orElseThrow(() -> unexpected("show info", answer));
  }

  /** Without those of the runtime API itself. */
  List<HaproxySession> sessions() {
    return query("show sess").stream()
        .map(
            line ->
                HaproxySession.parse(line)
                    .orElseThrow(() -> unexpected("show sess", List.of(line))))
        .filter(session -> !session.frontend().equals("GLOBAL"))
        .toList();
  }

  void shutDownSession(HaproxySession session) {
    List<String> answer = query("shutdown session", session.id());
    if (!answer.isEmpty() && !answer.get(0).startsWith("No such session")) {
      throw unexpected("shutdown session", answer);
    }
  }

  /** Says which process a finding is about, where that is not the obvious one. */
  String withProcessLabel(String finding) {
    return old ? "in old process " + pid + ", " + finding : finding;
  }

  DeviceException unexpected(String command, List<String> answer) {
    String said = answer.isEmpty() ? "nothing" : DeviceText.quote(answer.get(0));
    return new DeviceException(withProcessLabel("'" + command + "' answered: " + said));
  }

  /**
   * A line of {@code show sess}.
   *
   * @param source the client's address and port, or something else for a client that has none
   */
  record HaproxySession(String id, String source, String frontend, String backend, String server) {
    private static final Pattern LINE =
        Pattern.compile(
            "(0x\\p{XDigit}+): proto=\\S+(?: src=(\\S+))? fe=(\\S+) be=(\\S+) srv=(\\S+) .*");

    /** HAProxy's own tasks, such as a resolver's or a peer's, have no client. */
    private static final Pattern CLIENTLESS = Pattern.compile("(0x\\p{XDigit}+): proto=\\S+ ts=.*");

    private static final String NONE = "<none>";

    static Optional<HaproxySession> parse(String line) {
      Matcher parts = LINE.matcher(line);
      if (parts.matches()) {
        String source = Objects.requireNonNullElse(parts.group(2), NONE);
        return Optional.of(
            new HaproxySession(
                parts.group(1), source, parts.group(3), parts.group(4), parts.group(5)));
      }
      Matcher own = CLIENTLESS.matcher(line);
      return own.matches()
          ? Optional.of(new HaproxySession(own.group(1), NONE, NONE, NONE, NONE))
          : Optional.empty();
    }

    boolean hasServer() {
      return !server.equals(NONE);
    }

    /** Empty for a client on a Unix socket. A dual-stack listener's IPv4 client comes as IPv4. */
    Optional<IPAddress> client() {
      int colon = source.lastIndexOf(':');
      return Optional.ofNullable(
              colon <= 0 ? null : new IPAddressString(source.substring(0, colon)).getAddress())
          .map(
              ip ->
                  ip.isIPv6() && ip.toIPv6().isIPv4Mapped()
                      ? ip.toIPv6().getEmbeddedIPv4Address()
                      : ip);
    }
  }
}
