package io.fenceline.lab.support;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.HexFormat;
import java.util.List;
import java.util.UUID;

/** The files that a test's nodes share: the repository, programs, secrets and one admin token. */
public final class Workspace {
  /** The token's name, which the history shows as who acted. */
  public static final String OPERATOR = "tester";

  private final Path root;
  private final PlanRepository repository;
  private final String token = UUID.randomUUID().toString();

  /** The directory is empty, and the caller's to remove. */
  public Workspace(Path root) {
    this.root = root;
    this.repository = new PlanRepository(root.resolve("repo"));
    TestFiles.write(root.resolve("tokens"), OPERATOR + " admin " + sha256(token) + "\n");
  }

  public Path root() {
    return root;
  }

  public PlanRepository repository() {
    return repository;
  }

  public String token() {
    return token;
  }

  /** Writes a secret, or changes it. */
  public void secret(String name, String value) {
    TestFiles.write(root.resolve("secrets").resolve(name), value + "\n");
  }

  /** Installs a program for the exec driver. */
  public void program(String name, String script) {
    Path file = TestFiles.write(root.resolve("exec").resolve(name), script);
    TestFiles.unchecked(
        () -> Files.setPosixFilePermissions(file, PosixFilePermissions.fromString("rwxr-xr-x")));
  }

  List<String> serveFlags() {
    return List.of(
        "--repo=" + repository.path(),
        "--poll-seconds=0.2",
        "--tokens=" + root.resolve("tokens"),
        "--exec-dir=" + TestFiles.directory(root.resolve("exec")),
        "--secrets-dir=" + TestFiles.directory(root.resolve("secrets")));
  }

  private static String sha256(String text) {
    try {
      return HexFormat.of()
          .formatHex(MessageDigest.getInstance("SHA-256").digest(text.getBytes(UTF_8)));
    } catch (NoSuchAlgorithmException e) {
      throw new IllegalStateException(e);
    }
  }
}
