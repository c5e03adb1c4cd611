package io.fenceline.cli.command;

import inet.ipaddr.HostName;
import io.fenceline.server.http.ListenConfig;
import io.fenceline.stores.etcd.EtcdUser;
import io.fenceline.support.UserException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.UnknownHostException;
import java.nio.file.Path;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The flags of {@code serve} that keep a node's traffic from crossing the network unencrypted. */
final class SecurityFlags {
  /** Matches an http:// URL, and captures its host. */
  private static final Pattern PLAIN_HTTP =
      Pattern.compile("(?i)http://([^/]*?)(?::[0-9]+)?(?=/|$)");

  @Option(
      names = "--tls-cert",
      paramLabel = "FILE",
      description = "Serve HTTPS with this PEM chain. A renewed file needs no restart.")
  private @Nullable Path certificate;

  @Option(
      names = "--tls-key",
      paramLabel = "FILE",
      description = "The unencrypted PEM key of --tls-cert.")
  private @Nullable Path key;

  @Option(
      names = "--allow-plain-http",
      description =
          "Allow plain HTTP to and from other hosts, for the API, etcd, Git and the forge.")
  private boolean allowPlainHttp;

  @Option(names = "--etcd-user", paramLabel = "NAME", description = "Log in to etcd as this user.")
  private @Nullable String etcdUser;

  @Option(
      names = "--etcd-password-file",
      paramLabel = "FILE",
      description = "A file with the password of --etcd-user.")
  private @Nullable Path etcdPassword;

  ListenConfig listener(InetSocketAddress address) {
    if (certificate != null && key != null) {
      return new ListenConfig(address, new ListenConfig.Tls(certificate, key));
    } else if (certificate != null || key != null) {
      throw new UserException("--tls-cert and --tls-key go together");
    } else if (!allowPlainHttp && !resolve(address.getHostString()).isLoopbackAddress()) {
      throw new UserException(
          "--listen is not a loopback address, so tokens would cross the network unencrypted: give"
              + " --tls-cert and --tls-key, or --allow-plain-http if something else encrypts them");
    }
    return new ListenConfig(address, null);
  }

  @Nullable EtcdUser etcdUser() {
    if (etcdUser == null && etcdPassword == null) {
      return null;
    } else if (etcdUser == null || etcdPassword == null) {
      throw new UserException("--etcd-user and --etcd-password-file go together");
    } else if (etcdUser.isBlank() || etcdUser.contains(":")) {
      throw new UserException("--etcd-user takes a name alone; the password goes in its file");
    }
    return new EtcdUser(etcdUser, etcdPassword);
  }

  void requireEncrypted(String flag, String url) {
    if (!allowPlainHttp) {
      refusePlainHttp(flag, url);
    }
  }

  /**
   * Refuses plain HTTP to another host. It goes by the spelling alone, since a name is resolved
   * anew for each connection.
   *
   * @param setting where the URL was given
   * @param url the error quotes its host and port, so it must hold no credentials
   */
  static void refusePlainHttp(String setting, String url) {
    Matcher plain = PLAIN_HTTP.matcher(url);
    if (plain.lookingAt() && !new HostName(plain.group(1)).isSelf()) {
      throw new UserException(
          plain.group()
              + " is not a loopback address, so its traffic would cross the network unencrypted:"
              + " use https in "
              + setting
              + ", or give --allow-plain-http if something else encrypts it");
    }
  }

  private static InetAddress resolve(String host) {
    try {
      return InetAddress.getByName(host);
    } catch (UnknownHostException e) {
      throw new UserException(
          "cannot listen on %s: the host name is not known; choose another address with --listen"
              .formatted(host));
    }
  }
}
