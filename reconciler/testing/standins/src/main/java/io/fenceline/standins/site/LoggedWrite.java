package io.fenceline.standins.site;

/**
 * One line of a workload's write log.
 *
 * @param accepted false when the shield rejected it
 * @param origin {@link #CLIENT}, or the site that sent it
 * @param number rises with each write of its origin, whichever site that goes to
 * @param generation the one that the logging workload was last promoted at
 */
public record LoggedWrite(boolean accepted, String origin, long number, long generation) {
  /** The origin of writes from outside both sites. */
  public static final String CLIENT = "client";

  static LoggedWrite parse(String line) {
    String[] words = line.split(" ", -1);
    return new LoggedWrite(
        words[0].equals("accepted"), words[1], Long.parseLong(words[2]), Long.parseLong(words[4]));
  }

  String line() {
    return (accepted ? "accepted " : "rejected ")
        + origin
        + " "
        + number
        + " generation "
        + generation;
  }
}
