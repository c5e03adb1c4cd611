package io.fenceline.stores.etcd;

import static java.util.stream.Collectors.joining;

import io.etcd.jetcd.api.AuthenticateRequest;
import io.etcd.jetcd.api.KVGrpc;
import io.etcd.jetcd.api.RangeRequest;
import io.etcd.jetcd.api.RangeResponse;
import io.etcd.jetcd.api.TxnRequest;
import io.fenceline.engine.port.Cancellable;
import io.fenceline.engine.port.CommitResult;
import io.fenceline.engine.port.Store;
import io.fenceline.engine.port.StoreLayout;
import io.fenceline.engine.port.StoreUnavailableException;
import io.fenceline.engine.port.Transaction;
import io.fenceline.model.access.CertificateExpiry;
import io.grpc.ChannelCredentials;
import io.grpc.Deadline;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.nio.NioIoHandler;
import io.netty.util.concurrent.DefaultThreadFactory;
import java.net.URI;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The store on an etcd cluster. Opening it does not need etcd to be up. Futures and watchers are
 * called on its I/O thread, and must not block it.
 */
public final class EtcdStore implements Store {
  public static final String DEFAULT_PREFIX = "/fenceline/";

  private static final String CLOSED = "the etcd store is closed";
  private static final int MAX_CALLS = 20_000;
  private static final Duration PROBE_INTERVAL = Duration.ofMillis(400);
  private static final int MAX_PAGE = 256;

  /**
   * A page whose reply is too large is asked for again, smaller by this factor. That fits even if
   * every value has 256 KiB.
   */
  private static final int PAGE_DIVISOR = 10;

  private final EtcdKeyspace keys;
  private final EventLoopGroup loop;
  private final EtcdMembers members;
  private final PreferredMemberFailback failback;
  private final EtcdLayoutReader layout;
  private final EtcdCompactor compactor;
  private final CommitPacer pacer;
  private final Set<CompletableFuture<?>> calls = ConcurrentHashMap.newKeySet();
  private final AtomicBoolean closed = new AtomicBoolean();

  public EtcdStore(List<URI> endpoints, String keyPrefix) {
    this(endpoints, keyPrefix, EtcdTls.DEFAULT, null);
  }

  /**
   * Connects to every member, and uses the first whenever it works.
   *
   * @throws IllegalArgumentException if an endpoint is unusable
   * @throws UserException if a TLS or password file is unusable
   */
  public EtcdStore(List<URI> endpoints, String keyPrefix, EtcdTls tls, @Nullable EtcdUser user) {
    check(endpoints, tls);
    Supplier<ChannelCredentials> credentials = tls.credentials();
    Supplier<AuthenticateRequest> login = user == null ? null : user.request();
    keys = new EtcdKeyspace(keyPrefix);
    loop =
        new MultiThreadIoEventLoopGroup(
            1, new DefaultThreadFactory("etcd", true), NioIoHandler.newFactory());
    try {
      members = new EtcdMembers(List.copyOf(endpoints), credentials, login, loop);
    } catch (RuntimeException e) {
      stopLoop();
      throw new IllegalArgumentException("cannot set up the etcd client: " + e.getMessage(), e);
    }
    failback = new PreferredMemberFailback(members, keys.get(""));
    layout = new EtcdLayoutReader(members, keys, List.copyOf(endpoints), credentials);
    compactor = new EtcdCompactor(members, keys, layout);
    pacer = new CommitPacer(members::after, this::send);
    loop.execute(this::probe);
  }

  /** The members' certificates, as {@link #layout} last saw them. Any thread may ask. */
  public List<CertificateExpiry> certificates() {
    return layout.certificates();
  }

  @Override
  public CompletableFuture<Optional<Entry>> get(String key) {
    return read(keys.get(key), reply -> reply.getKvsList().stream().findFirst().map(keys::entry));
  }

  @Override
  public CompletableFuture<Page> scan(
      String prefix, @Nullable String afterKey, int limit, long revision) {
    return read(
        keys.scan(prefix, afterKey, Math.min(limit, MAX_PAGE), revision),
        reply ->
            new Page(
                reply.getKvsList().stream().map(keys::entry).toList(),
                reply.getMore(),
                revision == 0 ? reply.getHeader().getRevision() : revision));
  }

  @Override
  public Cancellable watch(String prefix, long afterRevision, Watcher watcher) {
    EtcdWatch watch = new EtcdWatch(members, keys, afterRevision, watcher);
    if (!onLoop(() -> watch.start(prefix))) {
      watcher.broken(CLOSED);
    }
    return () -> onLoop(watch::cancel);
  }

  @Override
  public CompletableFuture<CommitResult> commit(Transaction transaction) {
    TxnRequest txn = keys.txn(transaction);
    return this.<CommitResult>submit(
            result -> pacer.submit(new CommitGroup.Commit(transaction, txn, result)))
        .exceptionally(error -> new CommitResult.Unknown(String.valueOf(error.getMessage())));
  }

  @Override
  public CompletableFuture<Void> compact(long revision) {
    return submit(result -> compactor.compact(revision, result));
  }

  @Override
  public CompletableFuture<Optional<StoreLayout>> layout() {
    return submit(
        result -> {
          var unused =
              layout
                  .read()
                  .handle(
                      (found, error) ->
                          error == null
                              ? result.complete(Optional.of(found))
                              : result.completeExceptionally(error));
        });
  }

  @Override
  public boolean highlyAvailable() {
    return true;
  }

  @Override
  public void close() {
    if (closed.compareAndSet(false, true)) {
      loop.execute(members::close);
      calls.forEach(call -> call.completeExceptionally(new StoreUnavailableException(CLOSED)));
      stopLoop();
    }
  }

  private void send(CommitGroup group) {
    EtcdConnection connection = members.connection(members.preferred());
    connection.call(
        KVGrpc.getTxnMethod(),
        group.request(keys),
        group::answered,
        failure -> {
          members.failed(connection, failure);
          group.failed(failure.cause());
        });
  }

  private <T> CompletableFuture<T> read(RangeRequest request, Function<RangeResponse, T> convert) {
    Deadline deadline = EtcdConnection.deadline();
    return submit(
        result -> range(request, deadline, reply -> result.complete(convert.apply(reply)), result));
  }

  private void range(
      RangeRequest request,
      Deadline deadline,
      Consumer<RangeResponse> onReply,
      CompletableFuture<?> result) {
    Consumer<List<EtcdFailure>> onFailure =
        failures -> {
          if (request.getLimit() > 1 && failures.stream().anyMatch(EtcdFailure::isOversizeReply)) {
            long fewer = Math.max(1, request.getLimit() / PAGE_DIVISOR);
            range(request.toBuilder().setLimit(fewer).build(), deadline, onReply, result);
          } else {
            String causes = failures.stream().map(EtcdFailure::cause).collect(joining("; "));
            result.completeExceptionally(new StoreUnavailableException(causes));
          }
        };
    new HedgedRead(members, request, onReply, onFailure).start(members.preferred(), deadline);
  }

  /** Reads from each member in use at intervals, only to notice one that has stopped working. */
  private void probe() {
    members.after(PROBE_INTERVAL, this::probe);
    failback.probe();
    for (int member = 0; member < members.size(); member++) {
      if (members.isInUse(member)) {
        new HedgedRead(members, keys.get(""), reply -> {}, failures -> {})
            .start(member, EtcdConnection.deadline());
      }
    }
  }

  @SuppressWarnings("CollectionUndefinedEquality") // Calls are meant to be told apart by identity.
  private <T> CompletableFuture<T> submit(Consumer<CompletableFuture<T>> call) {
    if (calls.size() >= MAX_CALLS) {
      return CompletableFuture.failedFuture(
          new StoreUnavailableException(MAX_CALLS + " calls are already waiting for etcd"));
    }
    CompletableFuture<T> result = new CompletableFuture<>();
    calls.add(result);
    var unused = result.whenComplete((value, error) -> calls.remove(result));
    if (!onLoop(() -> call.accept(result))) {
      result.completeExceptionally(new StoreUnavailableException(CLOSED));
    }
    return result;
  }

  /** False if the store is closed. */
  private boolean onLoop(Runnable task) {
    if (closed.get()) {
      return false;
    }
    try {
      loop.execute(task);
      return true;
    } catch (RejectedExecutionException closedMeanwhile) {
      return false;
    }
  }

  /** The quiet period lets the channels finish closing. */
  private void stopLoop() {
    var unused = loop.shutdownGracefully(500, 5000, TimeUnit.MILLISECONDS);
  }

  /** An endpoint is named by its position, since a mistyped one may hold a password. */
  private static void check(List<URI> endpoints, EtcdTls tls) {
    if (endpoints.isEmpty()) {
      throw new IllegalArgumentException("at least one etcd endpoint is needed");
    }
    for (int i = 0; i < endpoints.size(); i++) {
      URI endpoint = endpoints.get(i);
      String place = "etcd endpoint " + (i + 1);
      if (!endpoint.toString().matches("https?://[^/@?#]+:\\d{1,5}/?")
          || endpoint.getHost() == null
          || endpoint.getPort() > 65_535) {
        throw new IllegalArgumentException(
            place + " must be http://HOST:PORT or https://HOST:PORT, with no user or path");
      }
      if (!tls.equals(EtcdTls.DEFAULT) && !"https".equals(endpoint.getScheme())) {
        throw new IllegalArgumentException(place + " must be https, since TLS files are given");
      }
    }
  }
}
