package io.fenceline.stores.etcd;

import static java.util.Objects.requireNonNull;

import io.etcd.jetcd.api.ClusterGrpc;
import io.etcd.jetcd.api.MaintenanceGrpc;
import io.etcd.jetcd.api.Member;
import io.etcd.jetcd.api.MemberListRequest;
import io.etcd.jetcd.api.MemberListResponse;
import io.etcd.jetcd.api.StatusRequest;
import io.etcd.jetcd.api.StatusResponse;
import io.fenceline.engine.port.StoreLayout;
import io.grpc.MethodDescriptor;
import java.net.InetAddress;
import java.net.URI;
import java.net.UnknownHostException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Asks each endpoint of itself and of the members. It contacts no address that it was not given.
 */
final class EtcdLayoutReader {
  private static final Duration NAME_WAIT = Duration.ofSeconds(3);
  private static final Pattern ALARM = Pattern.compile("alarm:\\s*(\\w+)");

  private final EtcdMembers members;
  private final List<URI> endpoints;
  private final QuotaReader quotas;

  private record Reply<R>(@Nullable R value, @Nullable EtcdFailure failure) {}

  EtcdLayoutReader(EtcdMembers members, List<URI> endpoints, QuotaReader quotas) {
    this.members = members;
    this.endpoints = endpoints;
    this.quotas = quotas;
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
                  new StoreLayout(found, peers, failure == null ? null : failure.cause()));
        });
  }

  private CompletableFuture<StoreLayout.Endpoint> status(int member) {
    URI url = endpoints.get(member);
    return ask(member, MaintenanceGrpc.getStatusMethod(), StatusRequest.getDefaultInstance())
        .thenCompose(
            reply -> {
              StatusResponse said = reply.value();
              if (said == null) {
                EtcdFailure failure = requireNonNull(reply.failure());
                return CompletableFuture.completedFuture(
                    new StoreLayout.Endpoint(
                        url.toString(), null, failure.cause(), failure.isRefusal()));
              }
              return quotas
                  .of(url)
                  .thenApply(
                      quota ->
                          new StoreLayout.Endpoint(
                              url.toString(), status(said, quota), null, false));
            });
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
    return BlockingCall.get(
            () ->
                member.getPeerURLsList().stream()
                    .flatMap(EtcdLayoutReader::addresses)
                    .distinct()
                    .toList(),
            List.<String>of(),
            NAME_WAIT)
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
}
