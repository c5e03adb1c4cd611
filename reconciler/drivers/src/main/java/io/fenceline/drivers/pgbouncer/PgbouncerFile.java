package io.fenceline.drivers.pgbouncer;

import io.fenceline.driver.ConfigurationException;
import io.fenceline.drivers.support.DeviceText;
import io.fenceline.drivers.support.HostFiles;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * The configuration file with a database's entry, of which only the host and the port are ever
 * changed. An entry may hold a password, so no message quotes the file.
 */
record PgbouncerFile(Path path, String database) {
  /** The host's owner consents with this line. Without it, a plan could rewrite any file. */
  private static final String MARKER = "; managed by fenceline";

  private static final Pattern SECTION = Pattern.compile("\\s*\\[([^]]*)]\\s*");

  /** The name, which later versions of PgBouncer allow in quotes, and the parameters. */
  private static final Pattern ENTRY =
      Pattern.compile("(?s)\\s*(?:'([^']+)'|([\\w.*-]+))[ \\t]*=[ \\t]*(.*?)\\s*");

  /**
   * As PgBouncer reads one: only a space ends a bare value, and a quoted one doubles its quotes.
   */
  private static final Pattern PARAMETER =
      Pattern.compile("\\G *([^ =]+) *= *('(?:[^']++|'')*+'|[^ '][^ ]*)");

  /** Nothing that needs quotes, and no comma, which would make a list of hosts. */
  private static final Pattern HOST = Pattern.compile("[A-Za-z0-9_.:-]+");

  boolean pointsAt(String host, int port) {
    String text = read();
    return text.equals(rewritten(text, host, port));
  }

  void pointAt(String host, int port) {
    String text = read();
    String wanted = rewritten(text, host, port);
    if (!wanted.equals(text)) {
      HostFiles.replace(path, wanted);
    }
  }

  /** Throws unless the file could be pointed somewhere. */
  void requireEntry() {
    rewritten(read(), "localhost", 1);
  }

  private String read() {
    if (!Files.isRegularFile(path)) {
      throw new ConfigurationException(
          "%s is not a file that this node can see: create it, with the first line \"%s\""
              .formatted(path, MARKER));
    }
    return HostFiles.read(path)
        .filter(text -> text.startsWith(MARKER))
        .orElseThrow(
            () ->
                new ConfigurationException(
                    "%s is left alone, because it does not start with \"%s\""
                        .formatted(path, MARKER)));
  }

  private String rewritten(String text, String host, int port) {
    if (!HOST.matcher(host).matches()) {
      throw new ConfigurationException(
          "the endpoint '" + DeviceText.quote(host) + "' is neither a host name nor an IP address");
    }
    String[] lines = text.split("\n", -1);
    // A file that is included under [databases] needs no heading of its own.
    boolean inDatabases = true;
    boolean found = false;
    for (int i = 0; i < lines.length; i++) {
      Matcher section = SECTION.matcher(lines[i]);
      Matcher entry = ENTRY.matcher(lines[i]);
      if (section.matches()) {
        inDatabases = section.group(1).equals("databases");
      } else if (inDatabases
          && entry.matches()
          && (database.equals(entry.group(1)) || database.equals(entry.group(2)))) {
        found = true;
        String parameters = with(entry.group(3), "host", host, i + 1);
        lines[i] =
            lines[i].substring(0, entry.start(3))
                + with(parameters, "port", Integer.toString(port), i + 1)
                + lines[i].substring(entry.end(3));
      }
    }
    if (!found) {
      throw new ConfigurationException(path + " has no entry for the database " + database);
    }
    return String.join("\n", lines);
  }

  /** Replaces a parameter's value where it stands, or adds the parameter at the end. */
  private String with(String parameters, String key, String value, int lineNumber) {
    StringBuilder result = new StringBuilder();
    Matcher parameter = PARAMETER.matcher(parameters);
    boolean present = false;
    int copied = 0;
    while (parameter.find()) {
      boolean isKey = parameter.group(1).equals(key);
      boolean differs = isKey && !Set.of(value, "'" + value + "'").contains(parameter.group(2));
      present |= isKey;
      result.append(parameters, copied, parameter.start(2));
      result.append(differs ? value : parameter.group(2));
      copied = parameter.end();
    }
    if (copied < parameters.length()) {
      throw new ConfigurationException(
          "%s:%d: the entry for %s is not a list of KEY=VALUE"
              .formatted(path, lineNumber, database));
    }
    return present ? result.toString() : (result + " " + key + "=" + value).strip();
  }
}
