package io.fenceline.plans.git;

import io.fenceline.testkit.Services;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.stream.Stream;

/** A key ring of the real gpg, whose clock stands in January 2024. Closing it ends its agent. */
record GpgHome(Path directory) implements AutoCloseable {
  static GpgHome create(Path directory) throws IOException {
    Services.program("gpg-agent", "gpg-agent");
    Path gpg = Services.program("gpg", "gpg");
    var ownerOnly = PosixFilePermissions.fromString("rwx------");
    GpgHome home =
        new GpgHome(
            Files.createDirectory(directory, PosixFilePermissions.asFileAttribute(ownerOnly)));
    Files.writeString(
        home.program(),
        """
        #!/bin/sh
        exec '%s' --homedir '%s' --quiet --batch --yes --no-auto-check-trustdb \\
          --pinentry-mode loopback --passphrase '' --faked-system-time '20240101T000000!' "$@"
        """
            .formatted(gpg, directory));
    Files.setPosixFilePermissions(home.program(), ownerOnly);
    return home;
  }

  /** Returns the fingerprint. */
  String key(String name, String algorithm, String usage, String expiry) throws IOException {
    gpg("--quick-generate-key", name + "@example.com", algorithm, usage, expiry);
    return newestKeyOf("=" + name + "@example.com");
  }

  String subkey(String primary, String expiry) throws IOException {
    gpg("--quick-add-key", primary, "ed25519", "sign", expiry);
    return newestKeyOf(primary);
  }

  /** Applies the revocation that gpg wrote along with the key. */
  void revoke(String primary) throws IOException {
    Path file = directory.resolve("openpgp-revocs.d/" + primary + ".rev");
    Files.writeString(file, Files.readString(file).replace(":-----BEGIN", "-----BEGIN"));
    gpg("--import", file.toString());
  }

  void revokeSubkey(String primary, String subkey) throws IOException {
    Path answers =
        Files.writeString(
            directory.resolve("answers"), "key " + subkey + "\nrevkey\ny\n2\n\ny\nsave\n");
    gpg("--command-file", answers.toString(), "--edit-key", primary);
  }

  byte[] output(String... args) throws IOException {
    Path file = directory.resolve("output");
    gpg(
        Stream.concat(Stream.of("--output", file.toString()), Stream.of(args))
            .toArray(String[]::new));
    return Files.readAllBytes(file);
  }

  String commit(TestRepo repo, String key) throws IOException {
    return repo.signed(
        "openpgp", program().toString(), key + "!", "commit", "--allow-empty", "-m", "change");
  }

  private String newestKeyOf(String owner) throws IOException {
    List<String> lines =
        gpg("--with-colons", "--list-keys", owner)
            .lines()
            .filter(line -> line.startsWith("fpr:"))
            .toList();
    return lines.get(lines.size() - 1).split(":", -1)[9];
  }

  private String gpg(String... args) throws IOException {
    return TestRepo.run(directory, program(), args);
  }

  private Path program() {
    return directory.resolve("gpg");
  }

  @Override
  public void close() throws IOException {
    TestRepo.run(
        directory,
        Services.program("gpgconf", "gpgconf"),
        "--homedir",
        directory.toString(),
        "--kill",
        "all");
  }
}
