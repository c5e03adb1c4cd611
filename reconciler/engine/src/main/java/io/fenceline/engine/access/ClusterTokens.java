package io.fenceline.engine.access;

import io.fenceline.engine.api.CredentialApi;
import io.fenceline.engine.journal.JournalledTokens;
import io.fenceline.engine.mirror.CredentialIndex;
import io.fenceline.engine.mirror.Mirror;
import io.fenceline.engine.port.CommitResult;
import io.fenceline.engine.port.Ports;
import io.fenceline.engine.port.Store;
import io.fenceline.engine.port.StoreUnavailableException;
import io.fenceline.engine.port.Transaction;
import io.fenceline.engine.store.RecordCodec;
import io.fenceline.engine.store.StoreKeys;
import io.fenceline.engine.store.Stored;
import io.fenceline.engine.support.Loop;
import io.fenceline.kernel.Facts;
import io.fenceline.model.access.CertificateExpiry;
import io.fenceline.model.access.Token;
import io.fenceline.model.plan.NodeName;
import java.time.Duration;
import java.time.Instant;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Issues, lists and revokes tokens, and keeps this node's copy of them in step with the store. Any
 * node does this by itself, so it works without a leader.
 */
public final class ClusterTokens implements CredentialApi {
  private static final Logger LOG = LoggerFactory.getLogger(ClusterTokens.class);
  private static final Duration POLL_INTERVAL = Duration.ofMillis(10);
  private static final Duration STORE_TIMEOUT = Store.DEADLINE.multipliedBy(2);

  private final Store store;
  private final Loop loop;
  private final NodeName node;
  private final Mirror mirror;
  private final Supplier<Optional<String>> outage;
  private final JournalledTokens copy;
  private final CredentialWriter writer;
  private volatile @Nullable OwnFiles ownFiles;
  private long seenChanges;
  private boolean storeIsBehind = true;

  /** The supplier says why the store is out of reach, if it is. */
  public ClusterTokens(
      Ports ports, Loop loop, NodeName node, Mirror mirror, Supplier<Optional<String>> outage) {
    this.store = ports.store();
    this.loop = loop;
    this.node = node;
    this.mirror = mirror;
    this.outage = outage;
    copy = new JournalledTokens(ports.journal(), loop);
    writer = new CredentialWriter(store, loop, node, mirror.credentials(), copy);
  }

  /** To be called on the loop after every change of the mirror. It is cheap if no token changed. */
  public void sync() {
    CredentialIndex stored = mirror.credentials();
    if (seenChanges != stored.changes()) {
      seenChanges = stored.changes();
      storeIsBehind = true;
      stored.revocations().values().forEach(revocation -> copy.add(revocation.value()));
      stored.issued().values().forEach(token -> copy.add(token.value()));
      // The leader deletes tokens that expired long ago, and they must not be written back.
      copy.issued()
          .forEach(
              (hash, issued) -> {
                if (issued.token().isExpiredAt(loop.wallClock())
                    && !stored.issued().containsKey(StoreKeys.TOKENS + hash)) {
                  copy.forget(hash);
                }
              });
    }
    copy.save();
    if (storeIsBehind && outage.get().isEmpty()) {
      storeIsBehind = !writer.write(ownFiles);
    }
  }

  /** To be called on the loop. */
  private void addRevocations(Collection<Token.Revocation> revocations) {
    revocations.forEach(copy::add);
    storeIsBehind = true;
    sync();
  }

  /** Takes over the revocations in a backup. Any thread may call it. */
  public void restore(List<Token.Revocation> revocations) {
    loop.run(() -> addRevocations(revocations));
  }

  @Override
  public void setOwnFiles(OwnFiles files) {
    loop.run(
        () -> {
          ownFiles = files;
          addRevocations(files.revocations());
        });
  }

  @Override
  public Optional<Token> issuedToken(String sha256) {
    return Optional.ofNullable(copy.issued().get(sha256)).map(Token.Issued::token);
  }

  @Override
  public Optional<Token.Revocation> revocation(String sha256) {
    return Optional.ofNullable(copy.revocations().get(sha256));
  }

  @Override
  public List<ListedToken> tokens() {
    Instant now = loop.wallClock();
    return Stream.concat(
            copy.issued().values().stream()
                .map(issued -> ListedToken.of(issued.token(), issued.by(), List.of(), now)),
            fileTokens().entrySet().stream()
                .map(
                    token ->
                        ListedToken.of(token.getKey(), null, List.copyOf(token.getValue()), now)))
        .sorted(
            Comparator.comparing(ListedToken::name)
                .thenComparing(token -> token.files().toString()))
        .toList();
  }

  /** The tokens in the nodes' files that are not revoked, each with the nodes that have it. */
  private Map<Token, Set<NodeName>> fileTokens() {
    Map<Token, Set<NodeName>> tokens = new HashMap<>();
    mirror
        .credentials()
        .fileTokens()
        .forEach(
            (key, token) ->
                tokens
                    .computeIfAbsent(token.value(), first -> new TreeSet<>())
                    .add(StoreKeys.publisherOf(key)));
    Stream.ofNullable(ownFiles)
        .flatMap(files -> files.tokens().stream())
        .forEach(token -> tokens.computeIfAbsent(token, first -> new TreeSet<>()).add(node));
    tokens.keySet().removeIf(token -> copy.revocations().containsKey(token.sha256()));
    return tokens;
  }

  @Override
  public Map<NodeName, List<CertificateExpiry>> certificates() {
    Map<NodeName, List<CertificateExpiry>> byNode = new TreeMap<>();
    mirror
        .credentials()
        .certificates()
        .forEach(
            (key, record) -> byNode.put(StoreKeys.publisherOf(key), record.value().certificates()));
    Optional.ofNullable(ownFiles).ifPresent(files -> byNode.put(node, files.certificates()));
    return byNode;
  }

  private List<Token> named(String name) {
    return Stream.concat(
            copy.issued().values().stream().map(Token.Issued::token),
            fileTokens().keySet().stream())
        .filter(token -> token.name().equals(name))
        .toList();
  }

  /** Two nodes may issue the same name at the same moment. That is harmless: revoking ends both. */
  @Override
  public CompletableFuture<Optional<String>> issue(Token token, String who) {
    CompletableFuture<Optional<String>> refusal = new CompletableFuture<>();
    Duration asked = loop.now();
    // The name may have just been revoked at another node, so it is judged by a current mirror.
    await(
        () -> outage.get().isEmpty() && (named(token.name()).isEmpty() || isCurrentAsOf(asked)),
        () -> {
          if (!named(token.name()).isEmpty()) {
            refusal.complete(
                Optional.of(
                    "there is already a token named %s; choose another name, or first run: fenceline token revoke %s"
                        .formatted(token.name(), token.name())));
          } else if (copy.issued().size() >= MAX_TOKENS) {
            refusal.complete(
                Optional.of(
                    "the cluster has its limit of %d tokens; revoke some that fenceline token list shows"
                        .formatted(MAX_TOKENS)));
          } else {
            commit(new Token.Issued(token, who, loop.wallClock()), refusal);
          }
        },
        cause -> fail(refusal, "no token was created: " + cause));
    return refusal;
  }

  private void commit(Token.Issued issued, CompletableFuture<Optional<String>> refusal) {
    String name = issued.token().name();
    String key = StoreKeys.TOKENS + issued.token().sha256();
    loop.when(
        store.commit(
            new Transaction(
                List.of(Stored.unchanged(key, null)), List.of(RecordCodec.put(key, issued)))),
        result -> {
          if (result instanceof CommitResult.Unknown unknown) {
            fail(
                refusal,
                "the store did not confirm the token (%s). If fenceline token list shows %s later, revoke it: nobody has its secret"
                    .formatted(unknown.cause(), name));
          } else {
            LOG.info(
                "{} created the token {}, with the role {}",
                issued.by(),
                name,
                issued.token().role());
            copy.add(issued);
            copy.save();
            refusal.complete(Optional.empty());
          }
        });
  }

  @Override
  public CompletableFuture<Optional<Revoked>> revoke(String name, String who) {
    CompletableFuture<Optional<Revoked>> result = new CompletableFuture<>();
    Duration asked = loop.now();
    // A token that this node does not know may have just been created at another node.
    await(
        () -> !named(name).isEmpty() || isCurrentAsOf(asked),
        () -> revokeKnown(name, who, result),
        cause ->
            fail(
                result,
                "node %s knows no token named %s that is in force, but may be out of date: %s"
                    .formatted(node, name, cause)));
    return result;
  }

  private void revokeKnown(String name, String who, CompletableFuture<Optional<Revoked>> result) {
    addRevocations(
        named(name).stream()
            .map(token -> new Token.Revocation(name, token.sha256(), who, loop.wallClock()))
            .toList());
    List<String> keys =
        copy.revocations().values().stream()
            .filter(revocation -> revocation.name().equals(name))
            .map(revocation -> StoreKeys.REVOCATIONS + revocation.sha256())
            .toList();
    if (keys.isEmpty()) {
      result.complete(Optional.empty());
      return;
    }
    await(
        () -> mirror.credentials().revocations().keySet().containsAll(keys),
        () -> awaitNodes(name, result),
        cause ->
            fail(
                result,
                "%s is revoked on node %s only%s, and will be on the others once that node reaches the store: %s"
                    .formatted(name, node, copy.isSaved() ? "" : ", until it restarts", cause)));
  }

  /**
   * Waits for each live node's next heartbeat. A node that has just been cut off still counts as
   * live, and must not be taken to have the revocation.
   */
  private void awaitNodes(String name, CompletableFuture<Optional<Revoked>> result) {
    long revision = mirror.revision();
    Runnable reply = () -> result.complete(Optional.of(new Revoked(name, silentSince(revision))));
    await(
        () -> silentSince(revision).stream().noneMatch(this::isLive), reply, cause -> reply.run());
  }

  private boolean isLive(NodeName other) {
    return mirror.members().node(other, loop.now()).filter(Facts.NodeFacts::isLive).isPresent();
  }

  private List<NodeName> silentSince(long revision) {
    return mirror.members().heartbeats().entrySet().stream()
        .filter(
            each -> !each.getKey().equals(node) && each.getValue().stored().revision() <= revision)
        .map(Map.Entry::getKey)
        .sorted()
        .toList();
  }

  /** Whether the mirror has everything that was written before a moment. */
  private boolean isCurrentAsOf(Duration moment) {
    Duration currentAsOf = mirror.members().connectivity().currentAsOf();
    return currentAsOf != null && currentAsOf.compareTo(moment) >= 0;
  }

  /** Waits on the loop for a condition, and gives up early if the store is known to be away. */
  private void await(BooleanSupplier condition, Runnable then, Consumer<String> failed) {
    Duration deadline = loop.now().plus(STORE_TIMEOUT);
    loop.run(() -> poll(condition, deadline, then, failed));
  }

  private void poll(
      BooleanSupplier condition, Duration deadline, Runnable then, Consumer<String> failed) {
    if (condition.getAsBoolean()) {
      then.run();
    } else if (loop.now().compareTo(deadline) > 0 || (outage.get().isPresent() && copy.isSaved())) {
      failed.accept(outage.get().orElse("the store did not answer in time"));
    } else {
      loop.after(POLL_INTERVAL, () -> poll(condition, deadline, then, failed));
    }
  }

  private static void fail(CompletableFuture<?> result, String message) {
    result.completeExceptionally(new StoreUnavailableException(message));
  }
}
