package io.fenceline.lab.peers;

import io.fenceline.lab.support.TestFiles;
import io.fenceline.testkit.Services;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** What a benchmark needs of this machine, and how busy it is. */
final class MachineConditions {
  private MachineConditions() {}

  /** Ends the process, with what to install, unless each program is there. */
  static void require(Map<String, String> packagesByProgram) {
    List<String> missing = new ArrayList<>(new TreeMap<>(packagesByProgram).keySet());
    missing.removeIf(program -> Services.find(program).isPresent());
    if (!missing.isEmpty()) {
      refuse(
          "cannot find %s. On Debian, run:%n  sudo apt-get install --no-install-recommends %s%n%s"
              .formatted(
                  String.join(", ", missing),
                  String.join(" ", missing.stream().map(packagesByProgram::get).toList()),
                  "Debian starts their services, which the benchmark does not use: disable them."));
    }
  }

  /** The same for the lab of sites, and these programs besides. */
  static void requireLab(Map<String, String> further) {
    if (!Services.isRoot()) {
      refuse("this needs root, to create network namespaces");
    }
    Map<String, String> all = new TreeMap<>(further);
    all.putAll(Map.of("etcd", "etcd-server", "pg_ctl", "postgresql", "ip", "iproute2"));
    all.putAll(Map.of("nft", "nftables", "ipmi_sim", "openipmi", "ipmitool", "ipmitool"));
    require(all);
  }

  static void refuse(String why) {
    System.err.println("bin/bench: " + why);
    System.exit(2);
  }

  /** A whole number from the command line. */
  static int count(String what, String text) {
    if (!text.matches("[1-9]\\d{0,3}")) {
      refuse(what + " must be a whole number from 1 to 9999, not " + text);
    }
    return Integer.parseInt(text);
  }

  static void print() {
    System.out.printf(
        "%d cores, Java %s, load average %s%n",
        Runtime.getRuntime().availableProcessors(),
        Runtime.version(),
        TestFiles.read(Path.of("/proc/loadavg")).replaceFirst("(?s) .*", ""));
  }
}
