package io.fenceline.plans.signature;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.eclipse.jgit.lib.Constants;
import org.jspecify.annotations.Nullable;

/**
 * The files that say who may sign commits. Naming either makes signatures required.
 *
 * @param allowedSigners SSH keys, in OpenSSH's allowed_signers format
 * @param gpgKeys exported OpenPGP public keys
 */
public record SignerKeyFiles(@Nullable Path allowedSigners, @Nullable Path gpgKeys) {
  public static final SignerKeyFiles NONE = new SignerKeyFiles(null, null);
  static final String SSH_FLAG = "--git-allowed-signers-file";
  static final String GPG_FLAG = "--git-gpg-keys-file";
  private static final int MAX_MEGABYTES = 4;

  /** A file that cannot be used. The message never quotes it, as it may hold a private key. */
  public static final class UnusableException extends Exception {
    private static final long serialVersionUID = 1;

    UnusableException(String message) {
      super(message);
    }
  }

  private interface Parser<T> {
    T parse(byte[] content) throws UnusableException;
  }

  /** Reads the files as they are now. Neither may lie in the local repository, if there is one. */
  public TrustedKeys read(@Nullable Path repository) throws UnusableException {
    return new TrustedKeys(
        allowedSigners == null
            ? null
            : read(SSH_FLAG, allowedSigners, repository, AllowedSigners::parse),
        gpgKeys == null ? null : read(GPG_FLAG, gpgKeys, repository, GpgKeys::parse));
  }

  private static <T> T read(String flag, Path file, @Nullable Path repository, Parser<T> parser)
      throws UnusableException {
    try {
      return parser.parse(content(file, repository));
    } catch (UnusableException e) {
      throw new UnusableException(flag + " " + file + " " + e.getMessage());
    }
  }

  private static byte[] content(Path file, @Nullable Path repository) throws UnusableException {
    if (!Files.isRegularFile(file)) {
      throw new UnusableException(Files.exists(file) ? "is not a file" : "does not exist");
    }
    try (InputStream in = Files.newInputStream(file)) {
      if (repository != null && Files.exists(repository) && isInside(file, top(repository))) {
        throw new UnusableException(
            "is inside the repository, where a commit could change it; keep it elsewhere");
      }
      byte[] content = in.readNBytes(MAX_MEGABYTES << 20);
      if (in.read() >= 0) {
        throw new UnusableException("is larger than " + MAX_MEGABYTES + " MB");
      }
      return content;
    } catch (IOException e) {
      throw new UnusableException(
          "cannot be read: "
              + (e instanceof AccessDeniedException ? "permission denied" : e.getMessage()));
    }
  }

  private static Path top(Path repository) throws IOException {
    Path real = repository.toRealPath();
    return real.endsWith(Constants.DOT_GIT) ? real.resolve("..").normalize() : real;
  }

  /**
   * A symbolic link in the repository counts as inside it, since a commit could redirect the link.
   */
  private static boolean isInside(Path file, Path top) throws IOException {
    if (file.toRealPath().startsWith(top)) {
      return true;
    }
    for (Path step = file.toAbsolutePath(); step.getParent() != null; step = step.getParent()) {
      if (Files.isSymbolicLink(step) && step.getParent().toRealPath().startsWith(top)) {
        return true;
      }
    }
    return false;
  }
}
