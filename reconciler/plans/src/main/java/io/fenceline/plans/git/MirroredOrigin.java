package io.fenceline.plans.git;

import com.google.common.base.Throwables;
import io.fenceline.engine.port.PlanSource;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import java.util.function.BooleanSupplier;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.eclipse.jgit.errors.TransportException;
import org.eclipse.jgit.internal.JGitText;
import org.eclipse.jgit.lib.Constants;
import org.eclipse.jgit.lib.EmptyProgressMonitor;
import org.eclipse.jgit.lib.ObjectId;
import org.eclipse.jgit.lib.Ref;
import org.eclipse.jgit.lib.Repository;
import org.eclipse.jgit.lib.StoredConfig;
import org.eclipse.jgit.revwalk.RevWalk;
import org.eclipse.jgit.transport.FilterSpec;
import org.eclipse.jgit.transport.RefSpec;
import org.eclipse.jgit.transport.TagOpt;
import org.eclipse.jgit.transport.Transport;
import org.eclipse.jgit.util.FileUtils;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A remote branch, fetched with its whole history into a bare repository that is only a cache. */
final class MirroredOrigin implements GitOrigin {
  private static final String MIRROR_REF = "refs/fenceline/head";
  private static final String OTHER_REF = "refs/fenceline/other";
  private static final int MAX_CAUSES = 8;

  /** What JGit leaves when it is killed in a fetch or a repack. */
  private static final Pattern LEFTOVER =
      Pattern.compile("incoming_.*|gc_.*_tmp|.*\\.keep|FETCH_HEAD\\.lock");

  /** A ref with a SHA-256 id, which JGit quotes when it cannot parse it. */
  private static final Pattern SHA256_REF =
      Pattern.compile("\\b\\p{XDigit}{64} (HEAD|refs/)|mismatched algorithms");

  private static final Pattern HUNG_UP = Pattern.compile("Short read|hung up|\\b500 ");
  private static final String TOO_LARGE = "Object too large";
  private static final Logger LOG = LoggerFactory.getLogger(MirroredOrigin.class);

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
    // Also now, because a node that does not lead again would never fetch.
    removeLeftovers();
  }

  @Override
  public Head head(BooleanSupplier cancelled) throws IOException {
    MirrorRepository mirror;
    try {
      mirror = openOrCreate();
    } catch (IOException e) {
      String failure = causes(e);
      // Java gives no reason when it cannot make a directory.
      File disk = options.cacheDir().toFile();
      throw isDiskFull(failure) || (disk.exists() && disk.getUsableSpace() == 0)
          ? diskFull()
          : new IOException("cannot write its mirror in " + directory + ": " + failure, e);
    }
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
    return fetch((MirrorRepository) head.repository(), ref, OTHER_REF, cancelled);
  }

  @Override
  public void discardCache() {
    damaged = true;
  }

  private void removeLeftovers() {
    for (String folder : List.of("", "objects", "objects/pack")) {
      File[] files = directory.resolve(folder).toFile().listFiles();
      for (File file : Objects.requireNonNullElse(files, new File[0])) {
        boolean lacksIndex =
            file.getName().endsWith(".pack")
                && !new File(file.getPath().replaceFirst("pack$", "idx")).exists();
        if ((lacksIndex || LEFTOVER.matcher(file.getName()).matches()) && !file.delete()) {
          LOG.warn("cannot delete {}, which an interrupted fetch left", file);
        }
      }
    }
  }

  private void delete() throws IOException {
    FileUtils.delete(directory.toFile(), FileUtils.RECURSIVE | FileUtils.SKIP_MISSING);
  }

  private MirrorRepository openOrCreate() throws IOException {
    removeLeftovers();
    if (damaged || !isUsable()) {
      delete();
      try (Repository created = open()) {
        created.create(true);
        StoredConfig config = created.getConfig();
        // A redirect could carry the token to another host.
        config.setString("http", null, "followRedirects", "false");
        config.save();
      }
      damaged = false;
    }
    return open();
  }

  /**
   * False for a mirror that never got a commit, that a killed process left half written, or that
   * has grown and cannot be compacted.
   */
  private boolean isUsable() {
    if (Stream.of(MIRROR_REF, OTHER_REF)
        .anyMatch(ref -> Files.exists(directory.resolve(ref + ".lock")))) {
      return false;
    }
    try (MirrorRepository mirror = open();
        RevWalk walk = new RevWalk(mirror)) {
      Ref ref = mirror.exactRef(MIRROR_REF);
      if (ref == null) {
        return false;
      }
      walk.parseCommit(ref.getObjectId());
      return mirror.compact();
    } catch (IOException | RuntimeException e) {
      return false;
    }
  }

  private MirrorRepository open() throws IOException {
    return new MirrorRepository(directory, maxObjectBytes);
  }

  /**
   * A file that is too large stays in the history after a revert. So the fetch is repeated, with
   * the server asked to leave such files out.
   */
  private ObjectId fetch(
      MirrorRepository mirror, String ref, String into, BooleanSupplier cancelled)
      throws IOException {
    try {
      return fetch(mirror, ref, into, mirror.omitsLargeFiles(), cancelled);
    } catch (LargeFileException e) {
      if (mirror.omitsLargeFiles()) {
        // The server has stopped filtering, or the object is not a file.
        damaged = true;
        throw e;
      }
      ObjectId head = fetch(mirror, ref, into, true, cancelled);
      mirror.omitLargeFiles();
      return head;
    }
  }

  private ObjectId fetch(
      Repository mirror, String ref, String into, boolean filtered, BooleanSupplier cancelled)
      throws IOException {
    EmptyProgressMonitor monitor =
        new EmptyProgressMonitor() {
          @Override
          public boolean isCancelled() {
            return cancelled.getAsBoolean();
          }
        };
    try (Transport transport = connect(mirror);
        GitTransport.Session session = access.prepare(transport);
        FetchWatch unused = new FetchWatch(cancelled, session)) {
      if (filtered) {
        transport.setFilterSpec(FilterSpec.fromFilterLine("blob:limit=" + maxObjectBytes));
        // A thin pack may hold a delta against a file that was left out.
        transport.setFetchThin(false);
      }
      try {
        Ref head =
            transport
                .fetch(monitor, List.of(new RefSpec("+" + ref + ":" + into)))
                .getAdvertisedRef(ref);
        return Objects.requireNonNull(head.getObjectId());
      } catch (IOException | RuntimeException e) {
        String failure = causes(e);
        if (cancelled.getAsBoolean()) {
          throw new IOException(GitOrigin.timedOut(options));
        } else if (failure.contains(TOO_LARGE)
            || failure.contains(JGitText.get().filterRequiresCapability)) {
          throw new LargeFileException(
              "%s has a file of more than %d MiB in its history, an eighth of %s, and the server did not leave it out; set uploadpack.allowFilter on the server, remove the file from the history, or raise -Xmx"
                  .formatted(ref, maxObjectBytes >> 20, PlanSource.OWN_HEAP));
        } else if (SHA256_REF.matcher(failure).find()
            || (HUNG_UP.matcher(failure).find() && advertisesSha256(mirror, cancelled))) {
          throw GitOrigin.usesSha256();
        } else if (isDiskFull(failure) && !isFromServer(e)) {
          throw diskFull();
        }
        // No cause is attached: a server's reply may echo the credentials.
        throw failure.contains("Remote does not have " + ref)
            ? GitOrigin.missing(ref)
            : new IOException(session.explain(failure));
      }
    }
  }

  /**
   * In version 2 of the protocol, the server of a SHA-256 repository just hangs up on JGit. In
   * version 0 it lists its refs first. The setting is not saved.
   */
  private boolean advertisesSha256(Repository mirror, BooleanSupplier cancelled) {
    mirror.getConfig().setString("protocol", null, "version", "0");
    try (Transport transport = connect(mirror);
        GitTransport.Session session = access.prepare(transport);
        FetchWatch unused = new FetchWatch(cancelled, session)) {
      transport.openFetch().close();
      return false;
    } catch (IOException e) {
      return SHA256_REF.matcher(causes(e)).find();
    }
  }

  private Transport connect(Repository mirror) throws IOException {
    Transport transport = Transport.open(mirror, access.uri());
    // If the server goes silent, give up early enough for the next poll to find the thread free.
    transport.setTimeout((int) Math.max(1, options.timeout().toSeconds() / 2));
    transport.setTagOpt(TagOpt.NO_TAGS);
    return transport;
  }

  private static boolean isDiskFull(String failure) {
    return failure.contains(MirrorRepository.DISK_FULL) || failure.contains("Disk quota exceeded");
  }

  /** JGit reports what the server said as a chain of transport exceptions with no other cause. */
  private static boolean isFromServer(Exception failure) {
    return Throwables.getRootCause(failure) instanceof TransportException;
  }

  /** The mirror is dropped at once: a fresh one may be smaller, and the journal needs the room. */
  private IOException diskFull() throws IOException {
    delete();
    return new IOException(
        "the disk of %s has no room for its mirror; free some space there, and the next poll fetches it again"
            .formatted(options.cacheDir()));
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

  private static final class LargeFileException extends IOException {
    LargeFileException(String message) {
      super(message);
    }
  }
}
