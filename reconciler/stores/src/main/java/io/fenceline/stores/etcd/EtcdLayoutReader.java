package io.fenceline.stores.etcd;

import static java.util.Objects.requireNonNull;

import io.etcd.jetcd.api.ClusterGrpc;
import io.etcd.jetcd.api.KVGrpc;
import io.etcd.jetcd.api.MaintenanceGrpc;
import io.etcd.jetcd.api.Member;
import io.etcd.jetcd.api.MemberListRequest;
import io.etcd.jetcd.api.MemberListResponse;
import io.etcd.jetcd.api.RangeResponse;
import io.etcd.jetcd.api.StatusRequest;
import io.etcd.jetcd.api.StatusResponse;
import io.fenceline.engine.port.StoreLayout;
import io.fenceline.model.access.CertificateExpiry;
import io.grpc.ChannelCredentials;
import io.grpc.MethodDescriptor;
import io.netty.util.concurrent.DefaultThreadFactory;
import java.net.InetAddress;
import java.net.URI;
import java.net.UnknownHostException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Asks each etcd endpoint for its status, its quota and the list of members. It connects only to
 * the endpoints that the node was given.
 */
final class EtcdLayoutReader {
  private static final Duration BLOCKING_TIMEOUT = Duration.ofSeconds(3);
  private static final ThreadFactory BLOCKING_THREADS =
      new DefaultThreadFactory("etcd-aside", true);
  private static final Pattern ALARM = Pattern.compile("alarm:\\s*(\\w+)");

  private final EtcdMembers members;
  private final EtcdKeyspace keys;
  private final List<URI> endpoints;
  private final Supplier<ChannelCredentials> tls;
  private final Map<URI, CertificateExpiry> certificates = new ConcurrentSkipListMap<>();

  private record Reply<R>(@Nullable R value, @Nullable EtcdFailure failure) {}

  EtcdLayoutReader(
      EtcdMembers members,
      EtcdKeyspace keys,
      List<URI> endpoints,
      Supplier<ChannelCredentials> tls) {
    this.members = members;
    this.keys = keys;
    this.endpoints = endpoints;
    this.tls = tls;
  }

  /** Call it on the store's I/O thread. */
  CompletableFuture<StoreLayout> read() {
    var statuses = all(IntStream.range(0, endpoints.size()).mapToObj(this::status));
    var lists =
        all(
            IntStream.range(0, endpoints.size())
                .mapToObj(
                    member ->
                        ask(
                            member,
                            ClusterGrpc.getMemberListMethod(),
                            MemberListRequest.getDefaultInstance())));
    return lists.thenCompose(
        replies -> {
          List<Member> listed =
              replies.stream()
                  .flatMap(reply -> Stream.ofNullable(reply.value()))
                  .findFirst()
                  .map(MemberListResponse::getMembersList)
                  .orElse(List.of());
          EtcdFailure failure = listed.isEmpty() ? replies.get(0).failure() : null;
          return statuses.thenCombine(
              all(listed.stream().map(EtcdLayoutReader::peer)),
              (found, peers) ->
                  new StoreLayout(found, peers, failure == null ? null : whyUnlisted(failure)));
        });
  }

  /** The last one seen is kept, since a member whose certificate has expired shows no other. */
  List<CertificateExpiry> certificates() {
    return List.copyOf(certificates.values());
  }

  private static String whyUnlisted(EtcdFailure failure) {
    return failure.isDenial()
        ? "etcd at " + failure.member() + ", which does not tell them to this user"
        : failure.cause();
  }

  private CompletableFuture<StoreLayout.Endpoint> status(int member) {
    return ask(member, MaintenanceGrpc.getStatusMethod(), StatusRequest.getDefaultInstance())
        .thenCompose(
            reply -> {
              StatusResponse said = reply.value();
              if (said != null) {
                return blocking(http(member)::quota, Optional.<Long>empty())
                    .thenApply(quota -> answered(member, status(said, quota)));
              }
              EtcdFailure failure = requireNonNull(reply.failure());
              return failure.isDenial()
                  ? statusWithoutRoot(member, failure)
                  : CompletableFuture.completedFuture(failed(member, failure));
            });
  }

  /** Any reply's header names the cluster and the member. The rest is served over HTTP. */
  private CompletableFuture<StoreLayout.Endpoint> statusWithoutRoot(
      int member, EtcdFailure denial) {
    return ask(
            member, KVGrpc.getRangeMethod(), keys.get("").toBuilder().setSerializable(true).build())
        .thenCompose(
            reply -> {
              RangeResponse read = reply.value();
              if (read == null) {
                return CompletableFuture.completedFuture(
                    failed(member, requireNonNull(reply.failure())));
              }
              String cluster = Long.toHexString(read.getHeader().getClusterId());
              String id = Long.toHexString(read.getHeader().getMemberId());
              return blocking(
                  () ->
                      http(member)
                          .status(cluster, id)
                          .map(status -> answered(member, status))
                          .orElseGet(() -> failed(member, denial)),
                  failed(member, denial));
            });
  }

  private EtcdHttpStatus http(int member) {
    URI endpoint = endpoints.get(member);
    return new EtcdHttpStatus(
        endpoint,
        tls,
        BLOCKING_TIMEOUT,
        expires ->
            certificates.put(
                endpoint,
                new CertificateExpiry(
                    CertificateExpiry.Use.ETCD_SERVER, endpoint.toString(), expires)));
  }

  private StoreLayout.Endpoint answered(int member, StoreLayout.Status status) {
    return new StoreLayout.Endpoint(endpoints.get(member).toString(), status, null, false);
  }

  private StoreLayout.Endpoint failed(int member, EtcdFailure failure) {
    return new StoreLayout.Endpoint(
        endpoints.get(member).toString(), null, failure.cause(), failure.isRefusal());
  }

  private static StoreLayout.Status status(StatusResponse said, Optional<Long> quota) {
    long id = said.getHeader().getMemberId();
    // The alarms are taken from the status, since etcd's own call for them needs a quorum.
    List<String> alarms =
        said.getErrorsList().stream()
            .flatMap(error -> ALARM.matcher(error).results())
            .map(alarm -> alarm.group(1))
            .distinct()
            .toList();
    return new StoreLayout.Status(
        Long.toHexString(said.getHeader().getClusterId()),
        Long.toHexString(id),
        said.getVersion(),
        said.getLeader() == id,
        said.getDbSize(),
        said.getDbSizeInUse(),
        quota.orElse(null),
        alarms);
  }

  /** Finds a member's addresses from its peer URLs, since its client URL may be that of a proxy. */
  private static CompletableFuture<StoreLayout.Peer> peer(Member member) {
    String id = Long.toHexString(member.getID());
    // A member that was added and never started has no name.
    String name = member.getName().isEmpty() ? id : member.getName();
    return blocking(
            () ->
                member.getPeerURLsList().stream()
                    .flatMap(EtcdLayoutReader::addresses)
                    .distinct()
                    .toList(),
            List.<String>of())
        .thenApply(addresses -> new StoreLayout.Peer(id, name, !member.getIsLearner(), addresses));
  }

  private static Stream<String> addresses(String url) {
    try {
      String host = URI.create(url).getHost();
      return host == null
          ? Stream.empty()
          : Stream.of(InetAddress.getAllByName(host))
              .filter(address -> !address.isAnyLocalAddress())
              .map(address -> address.getHostAddress().replaceFirst("%.*", ""));
    } catch (UnknownHostException | IllegalArgumentException e) {
      return Stream.empty();
    }
  }

  private <Q, R> CompletableFuture<Reply<R>> ask(
      int member, MethodDescriptor<Q, R> method, Q request) {
    CompletableFuture<Reply<R>> reply = new CompletableFuture<>();
    EtcdConnection connection = members.connection(member);
    connection.call(
        method,
        request,
        value -> reply.complete(new Reply<>(value, null)),
        failure -> reply.complete(new Reply<>(null, failure)));
    return reply;
  }

  private static <T> CompletableFuture<List<T>> all(Stream<CompletableFuture<T>> parts) {
    List<CompletableFuture<T>> started = parts.toList();
    return CompletableFuture.allOf(started.toArray(CompletableFuture<?>[]::new))
        .thenApply(done -> started.stream().map(CompletableFuture::join).toList());
  }

  /**
   * Runs a DNS lookup or an HTTP request away from the I/O thread. If it fails or times out, the
   * result is {@code otherwise}.
   */
  private static <T> CompletableFuture<T> blocking(Supplier<T> work, T otherwise) {
    return CompletableFuture.supplyAsync(work, task -> BLOCKING_THREADS.newThread(task).start())
        .exceptionally(thrown -> otherwise)
        .completeOnTimeout(otherwise, BLOCKING_TIMEOUT.toMillis(), TimeUnit.MILLISECONDS);
  }
}
