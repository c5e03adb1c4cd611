package io.fenceline.testkit.systemd;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import org.junit.jupiter.api.Test;

class SystemdHostTest {
  @Test
  void onlyTheDiskOutlastsAPowerCut() {
    try (SystemdHost host = new SystemdHost("one")) {
      host.boot();
      assertThat(host.sh("systemctl --failed --no-legend")).isEmpty();
      assertThat(host.sh(host.java(Hostname.class))).isEqualTo("one");
      host.write("/var/lib/kept", "kept");
      host.sh("touch /run/lost; nft add table ip lost; systemd-run --unit=lost sleep 600");
      assertThat(host.sh("cat /proc/$1/cgroup", host.unitProperty("lost", "MainPID")))
          .contains("0::/system.slice/lost.service");
      host.sh("journalctl --sync");

      host.cutPower();
      assertThat(host.attempt("true").errors()).isEqualTo("one is off");
      assertThat(host.journal()).contains("lost.service");

      host.boot();
      assertThat(host.sh("cat /var/lib/kept; nft list ruleset; test ! -e /run/lost"))
          .isEqualTo("kept");
      assertThat(host.unitProperty("lost", "ActiveState")).isEqualTo("inactive");
      host.shutDown();
      assertThat(host.journal()).contains("Reached target poweroff.target");
    }
  }

  @Test
  void aKilledRunLeavesNoProcessMountCgroupOrFile() throws IOException {
    DebianRoot.path();
    String java = Path.of(System.getProperty("java.home"), "bin", "java").toString();
    Process run =
        new ProcessBuilder(java, "-cp", System.getProperty("java.class.path"), Run.class.getName())
            .redirectErrorStream(true)
            .start();
    try {
      Path directory = Path.of(run.inputReader().readLine()).getParent();
      String name = directory.getFileName().toString();
      Path cgroup = SystemdHost.ownCgroup().resolve(name);
      assertThat(cgroup).isDirectory();
      assertThat(Files.readString(Path.of("/proc/self/mountinfo"))).doesNotContain(name);

      run.toHandle().destroyForcibly();
      // The kernel removes a cgroup only when no process is left in it.
      await()
          .atMost(Duration.ofSeconds(60))
          .until(() -> !Files.exists(directory) && !Files.exists(cgroup));
    } finally {
      run.destroyForcibly();
    }
  }

  static final class Hostname {
    public static void main(String[] none) throws IOException {
      System.out.println(Files.readString(Path.of("/proc/sys/kernel/hostname")));
    }
  }

  static final class Run {
    public static void main(String[] none) throws IOException {
      try (SystemdHost host = new SystemdHost("killed")) {
        host.boot();
        System.out.println(host.disk());
        System.in.read();
      }
    }
  }
}
