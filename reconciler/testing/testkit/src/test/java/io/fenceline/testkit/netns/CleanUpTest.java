package io.fenceline.testkit.netns;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.net.NetworkInterface;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;

class CleanUpTest {
  @Test
  void aKilledRunLeavesNoProcessFileOrInterface() throws IOException {
    // Without root, this is what leaves the test out.
    Namespaces.create().close();
    List<String> interfaces = interfaces();
    String java = Path.of(System.getProperty("java.home"), "bin", "java").toString();
    Process run =
        new ProcessBuilder(java, "-cp", System.getProperty("java.class.path"), Run.class.getName())
            .redirectErrorStream(true)
            .start();
    try {
      Path directory = Path.of(run.inputReader().readLine());
      assertThat(directory.resolve("log")).exists();
      assertThat(interfaces()).isEqualTo(interfaces);
      List<ProcessHandle> processes = run.descendants().toList();
      assertThat(processes).anyMatch(each -> each.info().command().orElse("").endsWith("sleep"));

      run.toHandle().destroyForcibly();
      await()
          .atMost(Duration.ofSeconds(60))
          .until(() -> !Files.exists(directory) && processes.stream().noneMatch(this::runs));
    } finally {
      run.destroyForcibly();
    }
  }

  /** A zombie that the host has yet to reap has no program. */
  private boolean runs(ProcessHandle process) {
    return process.isAlive() && process.info().command().isPresent();
  }

  private static List<String> interfaces() throws IOException {
    return NetworkInterface.networkInterfaces().map(NetworkInterface::getName).toList();
  }

  /** Two wired machines, one of which has a daemon that is frozen. */
  static final class Run {
    public static void main(String[] none) throws IOException {
      try (DirectoryCleaner cleaner = new DirectoryCleaner();
          Namespaces one = Namespaces.create();
          Namespaces other = Namespaces.create()) {
        Path directory = cleaner.newDirectory();
        one.wire("cable", other, "cable");
        one.ip("link set dev cable up\naddr add 192.0.2.1/24 dev cable");
        long pid = one.daemon(directory.resolve("log"), List.of("sleep", "600"));
        one.run("sh", "-c", "until grep -qx sleep /proc/$0/comm; do sleep 0.01; done", "" + pid);
        one.signal("STOP", pid);
        System.out.println(directory);
        System.in.read();
      }
    }
  }
}
