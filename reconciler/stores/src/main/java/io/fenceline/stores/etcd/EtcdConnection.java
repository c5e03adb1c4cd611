package io.fenceline.stores.etcd;

import io.etcd.jetcd.api.WatchGrpc;
import io.fenceline.engine.port.Store;
import io.grpc.CallOptions;
import io.grpc.Channel;
import io.grpc.ChannelCredentials;
import io.grpc.ClientInterceptor;
import io.grpc.ClientInterceptors;
import io.grpc.Deadline;
import io.grpc.ManagedChannel;
import io.grpc.Metadata;
import io.grpc.MethodDescriptor;
import io.grpc.Status;
import io.grpc.netty.NettyChannelBuilder;
import io.grpc.stub.ClientCalls;
import io.grpc.stub.MetadataUtils;
import io.grpc.stub.StreamObserver;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.socket.nio.NioSocketChannel;
import java.net.URI;
import java.time.Duration;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The gRPC connection to one etcd member. After a failure {@link EtcdMembers} replaces it, which is
 * quicker than waiting for gRPC to reconnect.
 */
final class EtcdConnection {
  /** Leaves a busy process time to report a failure within the store's deadline. */
  static final Duration CALL_DEADLINE = Store.DEADLINE.minusMillis(200);

  private static final int MAX_REPLY_BYTES = 16 << 20;
  private static final Duration MIN_LIFETIME = Duration.ofMillis(100);

  private static final Duration MAX_TIME_LATE = Duration.ofMillis(700);

  private final int member;
  private final String address;
  private final ManagedChannel channel;
  private final @Nullable EtcdLogin login;
  private final EventLoopGroup loop;
  private final long openedNanos = System.nanoTime();
  private final Set<EtcdWatch> watches = new LinkedHashSet<>();
  private boolean failed;
  private long callsSent;
  private long newestAnswered;
  private @Nullable Long lateSinceNanos;

  EtcdConnection(
      int member,
      URI endpoint,
      ChannelCredentials credentials,
      @Nullable EtcdLogin login,
      EventLoopGroup loop) {
    this.login = login;
    this.loop = loop;
    this.member = member;
    address = endpoint.getAuthority();
    channel =
        NettyChannelBuilder.forTarget("dns:///" + address, credentials)
            .eventLoopGroup(loop)
            .channelType(NioSocketChannel.class)
            .executor(loop)
            .maxInboundMessageSize(MAX_REPLY_BYTES)
            .disableRetry()
            .disableServiceConfigLookUp()
            .intercept(requireLeader())
            .build();
    channel.getState(true);
  }

  int member() {
    return member;
  }

  <Q, R> void call(
      MethodDescriptor<Q, R> method,
      Q request,
      Consumer<R> onReply,
      Consumer<EtcdFailure> onFailure) {
    if (login == null) {
      send(method, request, new Metadata(), deadline(), onReply, onFailure);
    } else {
      login.call(this, method, request, onReply, onFailure);
    }
  }

  /** Every call needs a deadline, or a call to a frozen member would never end. */
  static Deadline deadline() {
    return Deadline.after(CALL_DEADLINE.toMillis(), TimeUnit.MILLISECONDS);
  }

  /** One attempt, with exactly these headers. */
  <Q, R> void send(
      MethodDescriptor<Q, R> method,
      Q request,
      Metadata headers,
      Deadline deadline,
      Consumer<R> onReply,
      Consumer<EtcdFailure> onFailure) {
    long number = ++callsSent;
    ClientCalls.asyncUnaryCall(
        with(headers).newCall(method, CallOptions.DEFAULT.withDeadline(deadline)),
        request,
        new StreamObserver<R>() {
          @Override
          public void onNext(R reply) {
            newestAnswered = Math.max(newestAnswered, number);
            onReply.accept(reply);
          }

          @Override
          public void onError(Throwable error) {
            onFailure.accept(
                new EtcdFailure(address, Status.fromThrowable(error), newestAnswered > number));
          }

          @Override
          public void onCompleted() {}
        });
  }

  /** Notes that a watch has delivered changes. Like an answer, that shows that the member works. */
  void watchDelivered() {
    newestAnswered = ++callsSent;
  }

  /** A counter that rises whenever the member answers or delivers changes. */
  long progress() {
    return newestAnswered;
  }

  /** Notes that the member was the first to answer a read. */
  void answeredFirst() {
    lateSinceNanos = null;
  }

  /**
   * Notes that another member answered a read first. Returns whether that has gone on for longer
   * than a short backlog explains.
   */
  boolean staysLate() {
    long now = System.nanoTime();
    if (lateSinceNanos == null) {
      lateSinceNanos = now;
    }
    return now - lateSinceNanos > MAX_TIME_LATE.toNanos();
  }

  EtcdFailure failure(Status status) {
    return new EtcdFailure(address, status, false);
  }

  void at(Deadline deadline, Runnable task) {
    if (!loop.isShuttingDown()) {
      var unused = deadline.runOnExpiration(task, loop);
    }
  }

  boolean logsIn() {
    return login != null;
  }

  WatchGrpc.WatchStub attach(EtcdWatch watch) {
    watches.add(watch);
    return WatchGrpc.newStub(login == null ? channel : with(login.headers()));
  }

  void detach(EtcdWatch watch) {
    watches.remove(watch);
  }

  boolean isWatched() {
    return !watches.isEmpty();
  }

  /**
   * Marks the connection for replacement and breaks its watches, which would otherwise stay silent
   * on a member that is frozen or cut off.
   */
  void markFailed(String cause) {
    failed = true;
    List.copyOf(watches).forEach(watch -> watch.breakOff(cause));
  }

  /**
   * A failed connection is kept for a moment. Otherwise every call to a member that is down would
   * create a new one.
   */
  boolean isDueForReplacement() {
    return failed && System.nanoTime() - openedNanos >= MIN_LIFETIME.toNanos();
  }

  /**
   * Takes no more calls. Those in flight run until their deadlines, since a commit among them may
   * still be answered.
   */
  void retire() {
    markFailed("the connection to etcd at " + address + " was closed");
    channel.shutdown();
  }

  void close() {
    retire();
    channel.shutdownNow();
  }

  private Channel with(Metadata headers) {
    return ClientInterceptors.intercept(
        channel, MetadataUtils.newAttachHeadersInterceptor(headers));
  }

  /** Makes a member without a leader refuse calls and end watches, where it would let them hang. */
  private static ClientInterceptor requireLeader() {
    Metadata headers = new Metadata();
    headers.put(Metadata.Key.of("hasleader", Metadata.ASCII_STRING_MARSHALLER), "true");
    return MetadataUtils.newAttachHeadersInterceptor(headers);
  }
}
