package io.fenceline.lab.bench;

import io.fenceline.lab.support.NodeProcess;
import io.fenceline.lab.support.TestFiles;
import java.io.File;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Objects;

/** What the processes that a benchmark started are using. */
final class ProcessUsage {
  private ProcessUsage() {}

  /** Summed over every process of one program. */
  static Duration cpu(String program) {
    return ProcessHandle.current()
        .descendants()
        .map(ProcessHandle::info)
        .filter(info -> info.command().orElse("").endsWith("/" + program))
        .flatMap(info -> info.totalCpuDuration().stream())
        .reduce(Duration.ZERO, Duration::plus);
  }

  static Duration cpu(NodeProcess node) {
    return node.jvm().info().totalCpuDuration().orElseThrow();
  }

  static long residentBytes(NodeProcess node) {
    return 1024 * status(node, "VmRSS");
  }

  static long threads(NodeProcess node) {
    return status(node, "Threads");
  }

  static int descriptors(NodeProcess node) {
    return Objects.requireNonNull(new File("/proc/" + node.jvm().pid() + "/fd").list()).length;
  }

  /** Stops the node for a full collection. */
  static long liveHeapBytes(NodeProcess node) {
    Path jcmd = Path.of(System.getProperty("java.home"), "bin", "jcmd");
    Process histogram =
        TestFiles.unchecked(
            new ProcessBuilder(jcmd.toString(), "" + node.jvm().pid(), "GC.class_histogram")
                ::start);
    String total =
        histogram
            .inputReader()
            .lines()
            .filter(line -> line.startsWith("Total"))
            .findFirst()
            .orElseThrow();
    return Long.parseLong(total.replaceFirst(".* ", ""));
  }

  private static long status(NodeProcess node, String field) {
    String status = TestFiles.read(Path.of("/proc/" + node.jvm().pid() + "/status"));
    return Long.parseLong(status.replaceFirst("(?s).*" + field + ":\\s*(\\d+).*", "$1"));
  }
}
