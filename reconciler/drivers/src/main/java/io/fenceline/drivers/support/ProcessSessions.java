package io.fenceline.drivers.support;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Kills a program and everything that it started. Finding those processes means reading all of
 * /proc. Hundreds of hung programs can time out together, so concurrent callers share one scan.
 */
final class ProcessSessions {
  private static final int MAX_SWEEPS = 10;
  private static final Set<Long> TO_KILL = ConcurrentHashMap.newKeySet();

  private ProcessSessions() {}

  /** Kills the members of the session that a process leads, and whatever descends from them. */
  static void kill(long leader) {
    TO_KILL.add(leader);
    synchronized (ProcessSessions.class) {
      if (TO_KILL.contains(leader)) {
        Set<Long> batch = Set.copyOf(TO_KILL);
        // More than once, since a member may fork while the others are killed.
        for (int sweep = 0; sweep < MAX_SWEEPS; sweep++) {
          List<ProcessHandle> found = membersOf(batch);
          if (found.isEmpty()) {
            break;
          }
          found.forEach(ProcessHandle::destroyForcibly);
        }
        TO_KILL.removeAll(batch);
      }
    }
  }

  private static List<ProcessHandle> membersOf(Set<Long> sessions) {
    List<ProcessHandle> all = ProcessHandle.allProcesses().toList();
    Map<Long, ProcessTable.Entry> table = new HashMap<>();
    all.forEach(
        process ->
            ProcessTable.find(process.pid()).ifPresent(entry -> table.put(process.pid(), entry)));
    return all.stream().filter(process -> belongs(process.pid(), sessions, table)).toList();
  }

  private static boolean belongs(
      long process, Set<Long> sessions, Map<Long, ProcessTable.Entry> table) {
    long pid = process;
    // Bounded, since a table that was read while ids were reused could hold a cycle.
    for (int step = 0; step < table.size(); step++) {
      ProcessTable.Entry entry = table.get(pid);
      if (entry == null) {
        return false;
      } else if (sessions.contains(entry.session()) || sessions.contains(pid)) {
        return true;
      }
      pid = entry.parent();
    }
    return false;
  }
}
