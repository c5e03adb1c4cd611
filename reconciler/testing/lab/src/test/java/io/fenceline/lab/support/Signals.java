package io.fenceline.lab.support;

import java.util.ArrayList;
import java.util.List;

/** Sends signals to a lab's own processes. */
public final class Signals {
  private Signals() {}

  /** A process may end by itself first, so the exit status says nothing. */
  public static void send(String signal, List<ProcessHandle> processes) {
    List<String> words = new ArrayList<>(List.of("sh", "-c", "kill -s \"$0\" \"$@\"", signal));
    processes.stream().filter(ProcessHandle::isAlive).forEach(it -> words.add("" + it.pid()));
    ProcessBuilder kill = new ProcessBuilder(words).redirectError(ProcessBuilder.Redirect.DISCARD);
    TestFiles.unchecked(kill::start).onExit().join();
  }
}
