package io.fenceline.plans.git;

import io.fenceline.engine.port.PlanSource;
import io.fenceline.plans.PlanReader;
import io.fenceline.plans.ReadResult;
import io.fenceline.plans.files.SourceFile;
import io.fenceline.plans.files.SourceTree;
import io.fenceline.plans.schema.DriverCatalog;
import io.fenceline.plans.signature.SignerKeyFiles;
import io.fenceline.plans.signature.TrustedKeys;
import io.fenceline.support.DaemonThreads;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import org.eclipse.jgit.errors.IncorrectObjectTypeException;
import org.eclipse.jgit.errors.MissingObjectException;
import org.eclipse.jgit.lib.ObjectId;
import org.eclipse.jgit.revwalk.RevCommit;
import org.eclipse.jgit.revwalk.RevWalk;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Reads plans from the head of a Git branch, on a thread of its own. */
public final class GitPlanSource implements PlanSource {
  private static final Logger LOG = LoggerFactory.getLogger(GitPlanSource.class);
  private static final int MAX_QUEUED_FETCHES = 8;
  private static final int MAX_CAUSE_CHARS = 500;
  private static final Duration CLOSE_TIMEOUT = Duration.ofSeconds(2);

  /** The last head that was validated, so that polls do not parse a refused commit again. */
  private record Validated(String commit, Query query, Fetched result) {}

  private final GitOptions options;
  private final GitOrigin origin;
  private final PlanReader reader;
  private final Set<CompletableFuture<Fetched>> pending =
      Collections.synchronizedSet(Collections.newSetFromMap(new IdentityHashMap<>()));
  private final ExecutorService thread =
      new ThreadPoolExecutor(
          1,
          1,
          0,
          TimeUnit.SECONDS,
          new ArrayBlockingQueue<>(MAX_QUEUED_FETCHES),
          DaemonThreads.named("fenceline-git"));
  private @Nullable Validated last;
  private List<SourceFile> listed = List.of();

  /**
   * Contacts nothing until the first fetch.
   *
   * @throws IllegalArgumentException if the options could never work; its message is for the user
   */
  public GitPlanSource(GitOptions options, DriverCatalog drivers) {
    IsolatedGit.install();
    this.options = options;
    this.origin = GitOrigin.of(options);
    this.reader = PlanReader.inNode(drivers);
    try {
      // Read the key files now, so that a mistake in them shows at start-up and not at the next
      // commit.
      var unused = trustedKeys();
    } catch (SignerKeyFiles.UnusableException e) {
      throw new IllegalArgumentException(e.getMessage(), e);
    }
  }

  private TrustedKeys trustedKeys() throws SignerKeyFiles.UnusableException {
    return options.signers().read(origin instanceof LocalOrigin local ? local.directory() : null);
  }

  @Override
  public CompletableFuture<Fetched> fetch(Query query) {
    CompletableFuture<Fetched> result = new CompletableFuture<>();
    pending.add(result);
    try {
      thread.execute(() -> run(query, result));
    } catch (RejectedExecutionException e) {
      result.complete(
          unreachable(
              thread.isShutdown() ? "the source is closed" : "earlier fetches have not ended"));
    }
    return result
        .completeOnTimeout(
            unreachable(GitOrigin.timedOut(options)),
            options.timeout().toMillis(),
            TimeUnit.MILLISECONDS)
        .whenComplete((fetched, failure) -> pending.removeIf(CompletableFuture::isDone));
  }

  @Override
  public Optional<Integer> heapMib() {
    return Optional.of(PlanReader.ownHeapMib());
  }

  private void run(Query query, CompletableFuture<Fetched> result) {
    if (result.isDone()) {
      return;
    }
    try {
      result.complete(read(query, result::isDone));
    } catch (IOException e) {
      result.complete(unreachable(String.valueOf(e.getMessage())));
    } catch (RuntimeException e) {
      LOG.error("Reading {} failed", options, e);
      result.complete(
          unreachable("an internal error, " + e.getClass().getSimpleName() + "; see the log"));
    }
  }

  private Fetched read(Query query, BooleanSupplier cancelled) throws IOException {
    try (GitOrigin.Head head = origin.head(cancelled)) {
      String commit = head.commit().name();
      if (query.readAgain()) {
        Fetched again = acceptedContent(head, query);
        if (again instanceof Valid || (again != null && commit.equals(query.accepted()))) {
          return again;
        }
      }
      if (commit.equals(query.accepted())) {
        last = null;
        return new Unchanged();
      }
      return options.signers().equals(SignerKeyFiles.NONE)
          ? content(head, query)
          : signedContent(head, query);
    }
  }

  /**
   * Null if the repository no longer has the accepted commit. Its signatures are not checked again:
   * the id names the very content that was accepted.
   */
  private @Nullable Fetched acceptedContent(GitOrigin.Head head, Query query) throws IOException {
    String accepted = query.accepted();
    if (accepted == null || !head.has(accepted)) {
      return null;
    }
    return content(new GitOrigin.Head(head.repository(), ObjectId.fromString(accepted)), query);
  }

  /**
   * Signatures are checked at every poll: keys are added, removed and expire while the head is
   * unchanged.
   */
  private Fetched signedContent(GitOrigin.Head head, Query query) throws IOException {
    String commit = head.commit().name();
    try {
      SignedHistory history = new SignedHistory(head, trustedKeys(), Instant.now());
      Optional<String> refusal = history.refusal();
      if (refusal.isPresent()) {
        return new Invalid(commit, List.of(refusal.get()));
      }
      Fetched content = content(head, query);
      return content instanceof Valid valid
          ? new Valid(
              commit, valid.descends(), valid.plans(), history.approvalReason(query).orElse(null))
          : content;
    } catch (SignerKeyFiles.UnusableException e) {
      return new Invalid(
          commit,
          List.of(
              "the signature of commit %s cannot be checked until a file on the leader is fixed: %s"
                  .formatted(commit, e.getMessage())));
    } catch (IOException e) {
      origin.discardCache();
      throw e;
    }
  }

  private Fetched content(GitOrigin.Head head, Query query) throws IOException {
    String commit = head.commit().name();
    Query basis =
        new Query(query.accepted(), List.copyOf(query.stored()), List.of(), query.nodes(), false);
    if (last == null || !last.commit().equals(commit) || !last.query().equals(basis)) {
      last = new Validated(commit, basis, validate(head, query));
    }
    return last.result();
  }

  private Fetched validate(GitOrigin.Head head, Query query) throws IOException {
    try (RevWalk walk = new RevWalk(head.repository())) {
      walk.setRetainBody(false);
      RevCommit commit = walk.parseCommit(head.commit());
      SourceTree tree =
          CommitFiles.listTree(walk.getObjectReader(), commit.getTree(), options.path(), listed);
      listed = tree.files();
      ReadResult read = reader.read(tree, query.stored(), query.nodes());
      return read.isValid()
          ? new Valid(commit.name(), descends(walk, commit, query.accepted()), read.plans())
          : new Invalid(commit.name(), read.errors());
    } catch (IOException e) {
      origin.discardCache();
      throw e;
    }
  }

  private static boolean descends(RevWalk walk, RevCommit head, @Nullable String accepted)
      throws IOException {
    if (accepted == null || !ObjectId.isId(accepted)) {
      return accepted == null;
    }
    RevCommit base;
    try {
      base = walk.parseCommit(ObjectId.fromString(accepted));
    } catch (MissingObjectException | IncorrectObjectTypeException e) {
      // The head's whole history has been fetched, so a missing commit is not its ancestor.
      return false;
    }
    return walk.isMergedInto(base, head);
  }

  private Unreachable unreachable(String cause) {
    String line = cause.replaceAll("\\p{C}+", " ").strip();
    return new Unreachable(
        "cannot read "
            + options.displayRepo()
            + ": "
            + line.substring(0, Math.min(line.length(), MAX_CAUSE_CHARS)));
  }

  @Override
  public void close() {
    thread.shutdown();
    List.copyOf(pending).forEach(result -> result.complete(unreachable("the source is closed")));
    thread.shutdownNow();
    try {
      if (!thread.awaitTermination(CLOSE_TIMEOUT.toMillis(), TimeUnit.MILLISECONDS)) {
        LOG.debug("A fetch of {} is left to time out", options);
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }
}
