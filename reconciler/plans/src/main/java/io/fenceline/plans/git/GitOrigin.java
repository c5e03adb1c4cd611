package io.fenceline.plans.git;

import java.io.IOException;
import java.net.URISyntaxException;
import java.nio.file.Path;
import java.util.Objects;
import java.util.function.BooleanSupplier;
import org.eclipse.jgit.lib.Constants;
import org.eclipse.jgit.lib.ObjectId;
import org.eclipse.jgit.lib.Repository;
import org.eclipse.jgit.transport.URIish;

/**
 * Where commits come from: a local repository, or a mirror of a remote one. The messages of its
 * exceptions are for users, and hold no secret.
 */
interface GitOrigin {
  /** A repository that has the head's objects and history, open until this is closed. */
  record Head(Repository repository, ObjectId commit) implements AutoCloseable {
    /** Whether the repository has the object with this id. */
    boolean has(String id) throws IOException {
      return ObjectId.isId(id) && repository.getObjectDatabase().has(ObjectId.fromString(id));
    }

    @Override
    public void close() {
      repository.close();
    }
  }

  Head head(BooleanSupplier cancelled) throws IOException;

  /** Where another ref of the origin is now. Its objects are then in the head's repository. */
  ObjectId resolveRef(Head head, String ref, BooleanSupplier cancelled) throws IOException;

  /** Drops whatever was kept from earlier fetches, because it could not be read. */
  default void discardCache() {}

  /** Picks the implementation and transport from the form of the repository's address. */
  static GitOrigin of(GitOptions options) {
    String repo = options.repo();
    if (repo.matches("(?is)https?://.*")) {
      return new MirroredOrigin(options, new HttpGitTransport(options));
    }
    if (!repo.contains("://") && !repo.matches("(?s)[^/]{2,}:.*")) {
      return new LocalOrigin(Path.of(repo), options.branch());
    }
    URIish uri = parse(repo);
    return switch (Objects.requireNonNullElse(uri.getScheme(), "ssh")) {
      case "file" -> new LocalOrigin(Path.of(uri.getPath()), options.branch());
      case "ssh" -> new MirroredOrigin(options, new SshGitTransport(uri, options));
      default ->
          throw new IllegalArgumentException(
              "--repo must be a directory, or an https, http, ssh or file URL");
    };
  }

  static URIish parse(String url) {
    try {
      return new URIish(url);
    } catch (URISyntaxException | NumberFormatException e) {
      // The cause is left out because it quotes the URL.
      throw new IllegalArgumentException("--repo is not a valid Git URL");
    }
  }

  static String timedOut(GitOptions options) {
    return "no result within %s s, so the fetch is abandoned and will be tried again; if the server is only slow, raise --git-timeout-seconds"
        .formatted(options.timeout().toMillis() / 1000.0);
  }

  static IOException usesSha256() {
    return new IOException(
        "it is a SHA-256 repository, and Fenceline reads only SHA-1 ones; keep the plans in a repository made with git init --object-format=sha1");
  }

  static IOException missing(String ref) {
    return new IOException(
        ref.startsWith(Constants.R_HEADS)
            ? "it has no branch %s; push that branch, or set --branch"
                .formatted(Repository.shortenRefName(ref))
            : "it has no ref " + ref);
  }
}
