package io.fenceline.lab.peers;

import io.fenceline.lab.sites.Host;
import io.fenceline.lab.support.TestFiles;
import io.fenceline.testkit.Services;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

/** Corosync and Pacemaker on a lab host, where they can neither see nor restart this machine. */
record PacemakerNode(Host host, Path directory) {
  /** The host has mounts, processes and a network of its own, so these mounts are only its own. */
  private static final String BOOT =
      """
      set -e
      cd "$(dirname "$0")"
      for private in /var/log /var/lib/pacemaker /var/lib/corosync /etc/corosync \\
        /usr/lib/ocf/resource.d; do
        mount -t tmpfs -o mode=755 private $private
      done
      [ ! -e /proc/sysrq-trigger ] || mount --bind /dev/null /proc/sysrq-trigger
      install -d -o hacluster -g haclient /var/log/pacemaker /var/lib/pacemaker/cib \\
        /var/lib/pacemaker/pengine /var/lib/pacemaker/cores /var/lib/pacemaker/blackbox
      install -o hacluster -g haclient -m 600 cib.xml /var/lib/pacemaker/cib/
      install -D agent /usr/lib/ocf/resource.d/bench/postgres
      cp corosync.conf /etc/corosync/
      hostname "$1"
      # The fence agent looks its host up, and the lab has no name server.
      echo "127.0.0.1 localhost $1" >hosts
      chmod 644 hosts
      mount --bind hosts /etc/hosts
      cd /
      exec setpriv --bounding-set=-sys_boot,-sys_nice --inh-caps=-sys_boot,-sys_nice \\
        env -i PATH=/usr/sbin:/usr/bin:/sbin:/bin sh -c '
          corosync -f &
          until corosync-cmapctl >/dev/null 2>&1; do sleep 0.1; done
          exec pacemakerd'
      """;

  String name() {
    return host.node().name();
  }

  void start(String corosyncConf, String cib, String agent) {
    TestFiles.write(directory.resolve("corosync.conf"), corosyncConf);
    TestFiles.write(directory.resolve("cib.xml"), cib);
    TestFiles.write(directory.resolve("agent"), agent);
    Path boot = TestFiles.write(directory.resolve("boot"), BOOT);
    host.machine()
        .daemon(
            directory.resolve("boot.log"),
            List.of("unshare", "--uts", "sh", boot.toString(), name()));
  }

  /** Runs one of Pacemaker's tools. */
  String run(String tool, String... arguments) {
    String program = Services.program(tool, Pacemaker.PACKAGES).toString();
    return host.machine()
        .run(Stream.concat(Stream.of(program), Stream.of(arguments)).toArray(String[]::new));
  }
}
