package io.fenceline.plans.git;

import java.io.File;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.eclipse.jgit.transport.SshTransport;
import org.eclipse.jgit.transport.Transport;
import org.eclipse.jgit.transport.URIish;
import org.eclipse.jgit.transport.sshd.SshdSessionFactory;
import org.eclipse.jgit.transport.sshd.SshdSessionFactoryBuilder;

/** SSH with one key and one known-hosts file: no agent, no configuration file and no prompt. */
final class SshGitTransport implements GitTransport {
  private final URIish uri;
  private final Path key;
  private final Path knownHosts;
  private final File home;

  SshGitTransport(URIish uri, GitOptions options) {
    Path keyFile = options.sshKeyFile();
    Path knownHostsFile = options.knownHostsFile();
    if (keyFile == null || knownHostsFile == null) {
      throw new IllegalArgumentException(
          "a repository over SSH needs both a key file and a known-hosts file");
    }
    if (uri.getPass() != null) {
      throw new IllegalArgumentException(
          "an SSH URL may not hold a password; the key file is used");
    }
    this.uri = uri;
    this.key = keyFile.toAbsolutePath();
    this.knownHosts = knownHostsFile.toAbsolutePath();
    this.home = options.cacheDir().toAbsolutePath().toFile();
  }

  @Override
  public URIish uri() {
    return uri;
  }

  @Override
  public Session prepare(Transport transport) throws IOException {
    List<Path> keys = List.of(GitTransport.readable(key, "SSH key file"));
    List<Path> hosts = List.of(GitTransport.readable(knownHosts, "known-hosts file"));
    // With no credentials provider there is nobody to ask, so an unknown host is refused.
    transport.setCredentialsProvider(null);
    SshdSessionFactory factory =
        new SshdSessionFactoryBuilder()
            .setHomeDirectory(home)
            .setSshDirectory(home)
            .setConfigStoreFactory((homeDirectory, configFile, user) -> null)
            .setConnectorFactory(null)
            .setPreferredAuthentications("publickey")
            .setDefaultIdentities(directory -> keys)
            .setDefaultKnownHostsFiles(directory -> hosts)
            .build(null);
    ((SshTransport) transport).setSshSessionFactory(factory);
    Thread fetcher = Thread.currentThread();
    return new Session() {
      private boolean interrupted;
      private boolean closed;

      @Override
      public String explain(String failure) {
        if (failure.contains("Server key did not validate")) {
          return "the server's host key is not in "
              + knownHosts
              + ", or has changed; verify it and put it there";
        }
        if (failure.contains("Cannot log in")) {
          return "the server did not accept the key "
              + key
              + "; it must be a private key with no passphrase, authorised for this user";
        }
        return failure;
      }

      @Override
      public synchronized void abort() {
        // Every wait of the SSH client ends on an interrupt, from the banner to the pack.
        if (!closed) {
          interrupted = true;
          fetcher.interrupt();
        }
      }

      @Override
      public synchronized void close() {
        closed = true;
        if (interrupted) {
          Thread.interrupted();
        }
        factory.close();
      }
    };
  }
}
