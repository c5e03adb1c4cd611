package io.fenceline.stores.etcd;

import io.etcd.jetcd.api.AuthenticateRequest;
import io.fenceline.engine.port.Cancellable;
import io.grpc.ChannelCredentials;
import io.grpc.InsecureChannelCredentials;
import io.netty.channel.EventLoopGroup;
import java.net.URI;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** A connection to each member, and the choice of the one in use. */
final class EtcdMembers {
  static final int NEAREST = 0;

  private final List<URI> endpoints;
  private final Supplier<ChannelCredentials> tls;
  private final List<EtcdLogin> logins = new ArrayList<>();
  private final EventLoopGroup loop;
  private final List<EtcdConnection> connections = new ArrayList<>();
  private int preferred;

  /** Whether the member in use has no leader, or is only the next after one that failed. */
  private boolean preferredIsUnconfirmed;

  private boolean closed;

  EtcdMembers(
      List<URI> endpoints,
      Supplier<ChannelCredentials> tls,
      @Nullable Supplier<AuthenticateRequest> user,
      EventLoopGroup loop) {
    this.endpoints = endpoints;
    this.tls = tls;
    this.loop = loop;
    for (int member = 0; member < endpoints.size(); member++) {
      if (user != null) {
        logins.add(new EtcdLogin(user));
      }
      connections.add(connect(member));
    }
  }

  int size() {
    return endpoints.size();
  }

  int preferred() {
    return preferred;
  }

  void prefer(int member) {
    preferred = member;
    preferredIsUnconfirmed = false;
  }

  /**
   * Notes that a member has answered a linearizable read. It replaces a preferred member that is
   * not known to work.
   */
  void worked(int member) {
    if (preferredIsUnconfirmed) {
      if (member != preferred) {
        connections
            .get(preferred)
            .markFailed("etcd at " + address(preferred) + " lags behind another member");
      }
      prefer(member);
    }
  }

  boolean usesRemoteMember() {
    return IntStream.range(NEAREST + 1, size()).anyMatch(this::isInUse);
  }

  /**
   * Switches to the nearest member. A watch cannot be moved, so any on another member is broken,
   * and its owner starts again.
   */
  void returnToNearest() {
    prefer(NEAREST);
    connections.stream()
        .skip(NEAREST + 1)
        .filter(EtcdConnection::isWatched)
        .forEach(away -> away.markFailed("going back to the nearest member, " + address(NEAREST)));
  }

  private String address(int member) {
    return endpoints.get(member).getAuthority();
  }

  /** Whether a commit or a watch would suffer if this member had silently stopped. */
  boolean isInUse(int member) {
    return member == preferred || connections.get(member).isWatched();
  }

  EtcdConnection connection(int member) {
    EtcdConnection old = connections.get(member);
    if (old.isDueForReplacement() && !closed) {
      connections.set(member, connect(member));
      old.retire();
      after(EtcdConnection.CALL_DEADLINE, old::close);
    }
    return connections.get(member);
  }

  /**
   * Moves on to the next member if the one in use has failed. A failure on a connection that has
   * since been replaced moves nothing.
   */
  void failed(EtcdConnection connection, EtcdFailure failure) {
    if (failure.isRefusal() || failure.isIsolatedTimeout()) {
      return;
    }
    boolean inUse = connection.equals(connections.get(preferred));
    if (failure.isElection()) {
      // The next member may be the etcd leader that has just died, so keep this one until another
      // has answered.
      preferredIsUnconfirmed |= inUse;
      return;
    }
    if (inUse) {
      preferred = (preferred + 1) % size();
      preferredIsUnconfirmed = true;
    }
    connection.markFailed(failure.cause());
  }

  Cancellable after(Duration delay, Runnable task) {
    if (closed) {
      return () -> {};
    }
    Future<?> timer = loop.schedule(task, delay.toNanos(), TimeUnit.NANOSECONDS);
    return () -> timer.cancel(false);
  }

  void close() {
    closed = true;
    connections.forEach(EtcdConnection::close);
  }

  private EtcdConnection connect(int member) {
    URI endpoint = endpoints.get(member);
    boolean secure = "https".equals(endpoint.getScheme());
    return new EtcdConnection(
        member,
        endpoint,
        secure ? tls.get() : InsecureChannelCredentials.create(),
        logins.isEmpty() ? null : logins.get(member),
        loop);
  }
}
