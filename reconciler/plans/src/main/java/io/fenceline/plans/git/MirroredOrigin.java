package io.fenceline.plans.git;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import java.util.function.BooleanSupplier;
import java.util.stream.Stream;
import org.eclipse.jgit.internal.storage.file.FileRepository;
import org.eclipse.jgit.lib.Constants;
import org.eclipse.jgit.lib.EmptyProgressMonitor;
import org.eclipse.jgit.lib.ObjectId;
import org.eclipse.jgit.lib.ObjectInserter;
import org.eclipse.jgit.lib.Ref;
import org.eclipse.jgit.lib.Repository;
import org.eclipse.jgit.lib.StoredConfig;
import org.eclipse.jgit.revwalk.RevWalk;
import org.eclipse.jgit.storage.file.FileRepositoryBuilder;
import org.eclipse.jgit.transport.PackParser;
import org.eclipse.jgit.transport.RefSpec;
import org.eclipse.jgit.transport.TagOpt;
import org.eclipse.jgit.transport.Transport;
import org.eclipse.jgit.util.FileUtils;

/** A remote branch, fetched with its whole history into a bare repository that is only a cache. */
final class MirroredOrigin implements GitOrigin {
  private static final String MIRROR_REF = "refs/fenceline/head";
  private static final String OTHER_REF = "refs/fenceline/other";
  private static final int MAX_CAUSES = 8;

  private final GitOptions options;
  private final GitTransport access;
  private final Path directory;
  private final long maxObjectBytes;
  private boolean damaged;

  MirroredOrigin(GitOptions options, GitTransport access) {
    this(options, access, Runtime.getRuntime().maxMemory() / 8);
  }

  MirroredOrigin(GitOptions options, GitTransport access, long maxObjectBytes) {
    this.maxObjectBytes = maxObjectBytes;
    this.options = options;
    this.access = access;
    this.directory = options.cacheDir().resolve("mirror.git");
  }

  @Override
  public Head head(BooleanSupplier cancelled) throws IOException {
    Repository mirror = openOrCreate();
    try {
      return new Head(
          mirror, fetch(mirror, Constants.R_HEADS + options.branch(), MIRROR_REF, cancelled));
    } catch (IOException | RuntimeException e) {
      mirror.close();
      throw e;
    }
  }

  @Override
  public ObjectId resolveRef(Head head, String ref, BooleanSupplier cancelled) throws IOException {
    return fetch(head.repository(), ref, OTHER_REF, cancelled);
  }

  @Override
  public void discardCache() {
    damaged = true;
  }

  private Repository openOrCreate() throws IOException {
    if (damaged || !isUsable()) {
      FileUtils.delete(directory.toFile(), FileUtils.RECURSIVE | FileUtils.SKIP_MISSING);
      try (Repository created = open()) {
        created.create(true);
        StoredConfig config = created.getConfig();
        // A redirect could carry the token to another host.
        config.setString("http", null, "followRedirects", "false");
        config.setBoolean("gc", null, "autoDetach", false);
        config.save();
      }
      damaged = false;
    }
    return open();
  }

  /** False for a mirror that never got a commit, or that a killed process left half written. */
  private boolean isUsable() {
    if (Stream.of(MIRROR_REF, OTHER_REF)
        .anyMatch(ref -> Files.exists(directory.resolve(ref + ".lock")))) {
      return false;
    }
    try (Repository mirror = open();
        RevWalk walk = new RevWalk(mirror)) {
      Ref ref = mirror.exactRef(MIRROR_REF);
      if (ref == null) {
        return false;
      }
      walk.parseCommit(ref.getObjectId());
      return true;
    } catch (IOException | RuntimeException e) {
      return false;
    }
  }

  private Repository open() throws IOException {
    return new BoundedRepository(directory, maxObjectBytes);
  }

  private ObjectId fetch(Repository mirror, String ref, String into, BooleanSupplier cancelled)
      throws IOException {
    EmptyProgressMonitor monitor =
        new EmptyProgressMonitor() {
          @Override
          public boolean isCancelled() {
            return cancelled.getAsBoolean();
          }
        };
    try (Transport transport = Transport.open(mirror, access.uri());
        GitTransport.Session session = access.prepare(transport)) {
      // If the server goes silent, give up early enough for the next poll to find the thread free.
      transport.setTimeout((int) Math.max(1, options.timeout().toSeconds() / 2));
      transport.setTagOpt(TagOpt.NO_TAGS);
      try {
        Ref head =
            transport
                .fetch(monitor, List.of(new RefSpec("+" + ref + ":" + into)))
                .getAdvertisedRef(ref);
        return Objects.requireNonNull(head.getObjectId());
      } catch (IOException | RuntimeException e) {
        String failure = causes(e);
        if (failure.contains("Object too large")) {
          throw new IOException(
              "%s has a file of more than %d MiB in its history, an eighth of this node's heap; take it out, or raise -Xmx"
                  .formatted(ref, maxObjectBytes >> 20));
        }
        // No cause is attached: a server's reply may echo the credentials.
        throw failure.contains("Remote does not have " + ref)
            ? GitOrigin.missing(ref)
            : new IOException(session.explain(failure));
      }
    }
  }

  private String causes(Throwable failure) {
    StringBuilder text = new StringBuilder();
    Stream.iterate(failure, Objects::nonNull, Throwable::getCause)
        .limit(MAX_CAUSES)
        .map(
            cause ->
                Objects.requireNonNullElse(cause.getMessage(), cause.getClass().getSimpleName()))
        .map(message -> message.replace(access.uri() + ": ", ""))
        .forEach(
            message -> {
              if (text.indexOf(message) < 0) {
                text.append(text.isEmpty() ? "" : ": ").append(message);
              }
            });
    return text.toString();
  }

  /**
   * A bare repository that refuses to receive a large object. JGit resolves deltas in the heap, so
   * a database dump that someone committed twice would otherwise end the node.
   */
  private static final class BoundedRepository extends FileRepository {
    private final long maxObjectBytes;

    BoundedRepository(Path directory, long maxObjectBytes) throws IOException {
      super(new FileRepositoryBuilder().setGitDir(directory.toFile()).setBare().setup());
      this.maxObjectBytes = maxObjectBytes;
    }

    @Override
    public ObjectInserter newObjectInserter() {
      ObjectInserter inserter = super.newObjectInserter();
      return new ObjectInserter.Filter() {
        @Override
        protected ObjectInserter delegate() {
          return inserter;
        }

        @Override
        public PackParser newPackParser(InputStream in) throws IOException {
          PackParser parser = inserter.newPackParser(in);
          parser.setMaxObjectSizeLimit(maxObjectBytes);
          return parser;
        }
      };
    }
  }
}
