package io.fenceline.drivers.postgres;

import static java.util.stream.Collectors.joining;

import io.fenceline.drivers.support.ProcessTable;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Follows one fast shutdown through the server's processes, since it answers no query by then.
 *
 * <p>PostgreSQL ends the sessions, waits for the WAL senders to be idle, writes the shutdown
 * checkpoint, and then waits for the archiver and for each WAL sender's client. A client that does
 * not answer would hold it for {@code wal_sender_timeout}, so that sender is ended. The shutdown is
 * still clean.
 */
final class ShutdownWatch {
  static final Duration STALL_LIMIT = Duration.ofSeconds(10);

  /** One fsync, or one run of archive_command that shows activity, gets this many stall limits. */
  private static final int SLOW_OPERATION_FACTOR = 6;

  private static final Duration SILENT_SENDER_LIMIT = Duration.ofSeconds(2);

  /** For a sender that is working through a backlog, which could take hours. */
  private static final Duration LAGGING_SENDER_LIMIT = Duration.ofSeconds(10);

  private static final Pattern TITLE =
      Pattern.compile(
          "\\w+: (?:.*?: )?(checkpointer|archiver|walsender|startup|logger|io worker|stats collector)\\b.*");
  private static final Pattern SENT = Pattern.compile(" streaming (\\p{XDigit}+)/(\\p{XDigit}+)");

  private final DataDirectory directory;
  private final long postmaster;
  private final Duration stallLimit;
  private final Map<String, Sample> samples = new HashMap<>();

  private record Sample(Object value, long sinceNanos) {}

  private record Child(ProcessHandle process, String kind, String title) {
    static Child of(ProcessHandle process) {
      String title = ProcessTable.read(process.pid(), "cmdline").replace('\0', ' ').strip();
      Matcher known = TITLE.matcher(title);
      return new Child(process, known.matches() ? known.group(1) : "session", title);
    }

    /** Zero for a logical sender, whose title has no position. */
    long sent() {
      Matcher position = SENT.matcher(title);
      return position.find()
          ? Long.parseLong(position.group(1), 16) << 32 | Long.parseLong(position.group(2), 16)
          : 0;
    }
  }

  ShutdownWatch(DataDirectory directory, long postmaster, Duration stallLimit) {
    this.directory = directory;
    this.postmaster = postmaster;
    this.stallLimit = stallLimit;
  }

  static boolean hasShutDown(ControlData.State state) {
    return state == ControlData.State.SHUT_DOWN || state == ControlData.State.SHUT_DOWN_IN_RECOVERY;
  }

  boolean follows(long pid) {
    return pid == postmaster;
  }

  /** Takes one sample, and ends the WAL senders that hold the shutdown up. */
  StopResult look() {
    List<Child> children =
        ProcessHandle.of(postmaster).stream()
            .flatMap(ProcessHandle::children)
            .map(Child::of)
            .toList();
    List<Child> sessions = ofKind(children, "session", "startup");
    List<Child> writers = ofKind(children, "session", "startup", "checkpointer");
    List<Child> senders = ofKind(children, "walsender");
    ControlData.State state = ControlData.stateOf(directory);
    boolean checkpointed = hasShutDown(state);
    boolean checkpointing = state == ControlData.State.SHUTTING_DOWN;

    Duration writersIdle =
        unchangedFor(
            "writers",
            List.of(
                state,
                writers.stream().map(child -> writeActivity(child.process().pid())).toList()));
    Duration sendersIdle =
        unchangedFor("senders", senders.stream().map(ShutdownWatch::reads).toList());
    Duration archiverIdle = archiverIdle(ofKind(children, "archiver"));
    boolean onDisk = writers.stream().anyMatch(child -> waitsForDisk(child.process().pid()));
    if (sessions.isEmpty() && !checkpointing && !onDisk) {
      endSenders(senders, writersIdle, sendersIdle);
    }

    String waitsFor;
    if (!sessions.isEmpty()) {
      waitsFor = "its sessions to end (pid " + pids(sessions) + ")";
    } else if (checkpointing || (senders.isEmpty() && !checkpointed && !writers.isEmpty())) {
      waitsFor = "the shutdown checkpoint";
    } else if (checkpointed && !ofKind(children, "archiver").isEmpty()) {
      waitsFor = "the archiver, with " + unarchived().size() + " WAL files left";
    } else if (!senders.isEmpty()) {
      waitsFor = "its WAL senders (pid " + pids(senders) + ")";
    } else {
      waitsFor = "the postmaster to exit (pid " + postmaster + ")";
    }
    // A session that ignores the shutdown is not excused by the WAL that it keeps producing.
    Duration idle =
        sessions.isEmpty()
            ? Stream.of(writersIdle, sendersIdle, archiverIdle).sorted().findFirst().orElseThrow()
            : unchangedFor("sessions", pids(sessions));
    boolean slow = onDisk || (!sessions.isEmpty() && writersIdle.compareTo(stallLimit) < 0);
    return idle.compareTo(stallLimit.multipliedBy(slow ? SLOW_OPERATION_FACTOR : 1)) < 0
        ? new StopResult(StopResult.Kind.IN_PROGRESS, "the shutdown is waiting for " + waitsFor)
        : new StopResult(
            StopResult.Kind.STUCK,
            "the shutdown has made no progress for %d s, waiting for %s"
                .formatted(idle.toSeconds(), waitsFor));
  }

  /**
   * Before the checkpoint a healthy standby's sender is idle too, and must stay to send that
   * checkpoint. It is as far ahead as any, so the senders that are behind are ended first.
   */
  private void endSenders(List<Child> senders, Duration waited, Duration idle) {
    boolean silent =
        waited.compareTo(SILENT_SENDER_LIMIT) > 0 && idle.compareTo(SILENT_SENDER_LIMIT) > 0;
    long front = senders.stream().mapToLong(Child::sent).max().orElse(0);
    List<Child> behind =
        senders.stream().filter(sender -> sender.sent() < front || front == 0).toList();
    if (silent || waited.compareTo(LAGGING_SENDER_LIMIT) > 0) {
      (silent && behind.isEmpty() ? senders : behind).forEach(sender -> sender.process().destroy());
    }
  }

  /** A command that retries for ever is active too, so activity excuses one file only so long. */
  private Duration archiverIdle(List<Child> archivers) {
    Duration onOneFile =
        unchangedFor("archive", archivers.isEmpty() ? List.of() : List.of(unarchived()));
    Duration inactive =
        unchangedFor(
            "archive command",
            archivers.stream()
                .flatMap(
                    one -> Stream.concat(Stream.of(one.process()), one.process().descendants()))
                .map(process -> ProcessTable.read(process.pid(), "io"))
                .toList());
    return onOneFile.compareTo(stallLimit.multipliedBy(SLOW_OPERATION_FACTOR)) < 0
            && inactive.compareTo(onOneFile) < 0
        ? inactive
        : onOneFile;
  }

  private List<String> unarchived() {
    return directory.list("pg_wal/archive_status").stream()
        .filter(name -> name.endsWith(".ready"))
        .toList();
  }

  /**
   * A value that changes while a process writes. During an fsync no bytes are counted, but the
   * process wakes as each write completes. Some kernels count no bytes at all.
   */
  static String writeActivity(long pid) {
    String bytes = ProcessTable.field(pid, "io", "wchar");
    Object work =
        bytes.isEmpty()
            ? ProcessHandle.of(pid).flatMap(process -> process.info().totalCpuDuration())
            : bytes;
    String wakeUps =
        waitsForDisk(pid) ? ProcessTable.field(pid, "status", "voluntary_ctxt_switches") : "";
    return pid + " " + work + " " + wakeUps;
  }

  private static boolean waitsForDisk(long pid) {
    return ProcessTable.field(pid, "status", "State").startsWith("D");
  }

  /** The kernel counts the WAL that a sender reads from files, but not its keepalive messages. */
  private static String reads(Child sender) {
    long pid = sender.process().pid();
    return pid + " " + sender.sent() + " " + ProcessTable.field(pid, "io", "rchar");
  }

  private Duration unchangedFor(String what, Object value) {
    long now = System.nanoTime();
    Sample sample =
        Optional.ofNullable(samples.get(what))
            .filter(last -> last.value().equals(value))
            .orElse(new Sample(value, now));
    samples.put(what, sample);
    return Duration.ofNanos(now - sample.sinceNanos());
  }

  private static List<Child> ofKind(List<Child> children, String... kinds) {
    return children.stream().filter(child -> List.of(kinds).contains(child.kind())).toList();
  }

  private static String pids(List<Child> children) {
    return children.stream()
        .limit(5)
        .map(child -> String.valueOf(child.process().pid()))
        .collect(joining(", "));
  }
}
