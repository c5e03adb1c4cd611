package io.fenceline.lab.hosts;

import static java.util.stream.Collectors.joining;

import io.fenceline.lab.support.Launcher;
import io.fenceline.lab.support.TestFiles;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.List;

/** The steps of docs/guides/install.md. The shared directory stands in for copying files. */
final class InstallGuide {
  private InstallGuide() {}

  /** Packs the present jar. */
  static void release(Path shared) {
    Launcher.build();
    Path checkout = Path.of(System.getProperty("fenceline.root"));
    Path log = shared.resolve("release.log");
    ProcessBuilder release =
        new ProcessBuilder(
                checkout.resolve("bin/release").toString(),
                "--jar",
                checkout.resolve("reconciler/cli/target/fenceline.jar").toString(),
                shared.resolve("release").toString())
            .redirectErrorStream(true)
            .redirectOutput(log.toFile());
    if (TestFiles.unchecked(release::start).onExit().join().exitValue() != 0) {
      throw new IllegalStateException("bin/release failed:\n" + TestFiles.read(log));
    }
  }

  /** Makes an authority, and a certificate for each host, in a folder of the shared directory. */
  static void issueCertificates(RealHost workstation, String folder, List<RealHost> hosts) {
    workstation.sh(
        """
        mkdir "/srv/shared/$1" && cd "/srv/shared/$1"
        key='-newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes'
        openssl req -x509 $key -days 3650 -subj "/CN=$1" -keyout ca.key -out ca.crt
        for host in $2; do
          name=${host%=*}
          mkdir $name
          openssl req -x509 $key -days 825 -subj /CN=$name -CA ca.crt -CAkey ca.key \\
            -addext basicConstraints=CA:FALSE -addext extendedKeyUsage=serverAuth,clientAuth \\
            -addext subjectAltName=IP:${host#*=},IP:127.0.0.1 -keyout $name/host.key -out $name/host.crt
          cp ca.crt $name
        done
        """,
        folder,
        hosts.stream().map(host -> host.name() + "=" + host.address()).collect(joining(" ")));
  }

  /** Also enables Debian's firewall unit, which flushes every rule as it starts. */
  static void installPackage(RealHost host) {
    host.sh(
        """
        DEBIAN_FRONTEND=noninteractive apt-get install -y /srv/shared/release/fenceline_*_all.deb
        systemctl enable --now nftables
        cd "/srv/shared/fenceline-ca/$0"
        install -d -m 750 -g etcd /etc/fenceline-tls
        install -m 640 -g etcd ca.crt host.crt host.key /etc/fenceline-tls
        install -m 600 /srv/shared/tokens /etc/fenceline
        install -m 600 /srv/shared/secrets/* /etc/fenceline/secrets
        """);
  }

  static void startEtcd(RealHost host, List<RealHost> members) {
    host.write(
        "/etc/default/etcd",
        """
        ETCD_NAME=%1$s
        ETCD_DATA_DIR=/var/lib/etcd/fenceline
        ETCD_INITIAL_CLUSTER=%2$s
        ETCD_LISTEN_PEER_URLS=https://%3$s:2380
        ETCD_INITIAL_ADVERTISE_PEER_URLS=https://%3$s:2380
        ETCD_LISTEN_CLIENT_URLS=https://%3$s:2379
        ETCD_ADVERTISE_CLIENT_URLS=https://%3$s:2379
        ETCD_PRE_VOTE=true
        ETCD_AUTO_COMPACTION_MODE=periodic
        ETCD_AUTO_COMPACTION_RETENTION=5m
        ETCD_CLIENT_CERT_AUTH=true
        ETCD_TRUSTED_CA_FILE=/etc/fenceline-tls/ca.crt
        ETCD_CERT_FILE=/etc/fenceline-tls/host.crt
        ETCD_KEY_FILE=/etc/fenceline-tls/host.key
        ETCD_PEER_CLIENT_CERT_AUTH=true
        ETCD_PEER_TRUSTED_CA_FILE=/etc/fenceline-tls/ca.crt
        ETCD_PEER_CERT_FILE=/etc/fenceline-tls/host.crt
        ETCD_PEER_KEY_FILE=/etc/fenceline-tls/host.key
        """
            .formatted(
                host.name(),
                members.stream()
                    .map(each -> each.name() + "=https://" + each.address() + ":2380")
                    .collect(joining(",")),
                host.address()));
    host.sh("systemctl enable etcd; systemctl restart --no-block etcd");
  }

  /** Only the repository and its quicker poll differ from the guide. */
  static void configureNode(RealHost host, List<RealHost> members) {
    host.write(
        "/etc/fenceline/fenceline.yaml",
        """
        node: %s
        repo: /srv/shared/repo
        poll_seconds: 1
        listen: %s:8420
        tls_cert: /etc/fenceline-tls/host.crt
        tls_key: /etc/fenceline-tls/host.key
        tokens: tokens
        etcd: [%s]
        etcd_ca_file: /etc/fenceline-tls/ca.crt
        etcd_cert_file: /etc/fenceline-tls/host.crt
        etcd_key_file: /etc/fenceline-tls/host.key
        data_dir: /var/lib/fenceline
        secrets_dir: secrets
        exec_dir: exec
        """
            .formatted(
                host.name(),
                host.address(),
                members.stream()
                    .sorted(Comparator.comparing(member -> member != host))
                    .map(member -> "https://" + member.address() + ":2379")
                    .collect(joining(", "))));
  }

  /** Runs the commands with which the package's confined.conf starts. */
  static void confineNode(RealHost host) {
    host.sh("cd /usr/share/fenceline; sed -n 's/^#   //p' confined.conf | bash -e");
  }
}
