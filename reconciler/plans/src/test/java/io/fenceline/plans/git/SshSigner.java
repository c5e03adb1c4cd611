package io.fenceline.plans.git;

import io.fenceline.testkit.Services;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;

/** An SSH key that the real git and ssh-keygen sign with. */
public record SshSigner(Path key) {
  public static SshSigner create(Path key, String type) throws IOException {
    SshSigner signer = new SshSigner(key);
    signer.keygen("-q", "-t", type, "-N", "", "-f", key.toString());
    return signer;
  }

  /** Its line of an allowed_signers file. */
  public String line(String options) throws IOException {
    return "*@example.com " + options + " " + Files.readString(Path.of(key + ".pub"));
  }

  public String fingerprint() throws IOException {
    return keygen("-l", "-f", key + ".pub").split(" ", -1)[1];
  }

  /** Commits the work tree as it is. */
  public String commit(Path repository, String... more) throws IOException {
    new TestRepo(repository).git("add", "-A");
    return git(
        repository,
        Stream.concat(Stream.of("commit", "--allow-empty", "-m", "change"), Stream.of(more))
            .toArray(String[]::new));
  }

  /** Commits on the base, then merges the other side into that. The branch moves only once. */
  public String pull(Path repository, String base, String other) throws IOException {
    TestRepo repo = new TestRepo(repository);
    repo.git("checkout", "-q", "--detach", base);
    commit(repository, "-m", "local work");
    String merge = git(repository, "merge", "--no-ff", "--no-edit", other);
    repo.git("checkout", "-q", "-B", "main");
    return merge;
  }

  /** Runs a command that makes a commit, and returns that commit. */
  String git(Path repository, String... command) throws IOException {
    return new TestRepo(repository).signed("ssh", "ssh-keygen", key.toString(), command);
  }

  SshSigner certify(SshSigner subject, String principal, String validity) throws IOException {
    keygen(
        "-q",
        "-s",
        key.toString(),
        "-I",
        "id",
        "-n",
        principal,
        "-V",
        validity,
        subject.key + ".pub");
    return new SshSigner(Path.of(subject.key + "-cert.pub"));
  }

  private String keygen(String... args) throws IOException {
    return TestRepo.run(key.getParent(), Services.program("ssh-keygen", "openssh-client"), args);
  }
}
