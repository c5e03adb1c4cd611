package io.fenceline.drivers.postgres;

import static java.util.stream.Collectors.joining;

import java.util.List;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

/**
 * Adds whole lines to the end of {@code postgresql.auto.conf}, where they override every earlier
 * value and keep it, and takes them out again. Each change is one atomic write.
 */
final class AutoConf {
  private AutoConf() {}

  static boolean has(DataDirectory directory, String line) {
    return lines(directory).contains(line);
  }

  static void append(DataDirectory directory, List<String> lines) {
    replace(directory, lines::contains, lines);
  }

  static void remove(DataDirectory directory, List<String> lines) {
    replace(directory, lines::contains, List.of());
  }

  /** Gives a setting a value, in place of any that this file has for it. */
  static void set(DataDirectory directory, String name, String value) {
    replace(
        directory,
        line -> line.matches("(?i)\\s*" + name + "\\b.*"),
        List.of(name + " = '" + value.replaceAll("['\\\\]", "$0$0") + "'"));
  }

  /** Takes some lines out, and puts others at the end. */
  static void replace(DataDirectory directory, Predicate<String> without, List<String> last) {
    edit(
        directory,
        lines -> Stream.concat(lines.stream().filter(without.negate()), last.stream()).toList());
  }

  static List<String> lines(DataDirectory directory) {
    return directory.read(ReplicationLink.AUTO_CONF).orElse("").lines().toList();
  }

  /** Changes the lines with no other edit in between, and returns whether they now differ. */
  static boolean edit(DataDirectory directory, UnaryOperator<List<String>> change) {
    synchronized (directory.monitorOf(ReplicationLink.AUTO_CONF)) {
      List<String> before = lines(directory);
      List<String> after = change.apply(before);
      boolean differs = !after.equals(before);
      if (differs) {
        directory.write(
            ReplicationLink.AUTO_CONF, after.stream().map(line -> line + "\n").collect(joining()));
      }
      return differs;
    }
  }
}
