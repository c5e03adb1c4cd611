package io.fenceline.stores.etcd;

import io.etcd.jetcd.api.AuthGrpc;
import io.etcd.jetcd.api.AuthenticateRequest;
import io.grpc.Deadline;
import io.grpc.Metadata;
import io.grpc.MethodDescriptor;
import io.grpc.Status;
import java.time.Duration;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The etcd user's token at one member. It is kept when the connection is replaced, since each login
 * costs etcd a slow password hash. It is renewed when etcd rejects it.
 */
final class EtcdLogin {
  /** Keeps a wrong password from costing etcd a hash for every call. */
  private static final Duration PAUSE_AFTER_REFUSAL = Duration.ofSeconds(1);

  private static final Metadata.Key<String> TOKEN =
      Metadata.Key.of("token", Metadata.ASCII_STRING_MARSHALLER);

  private record Waiter(
      Deadline deadline, Consumer<Metadata> onToken, Consumer<EtcdFailure> onFailure) {}

  private final Supplier<AuthenticateRequest> credentials;
  private final Map<EtcdConnection, Set<Waiter>> waiting = new HashMap<>();

  /**
   * The headers for calls, or null before a login. They hold no token if etcd has authentication
   * turned off.
   */
  private @Nullable Metadata headers;

  private @Nullable EtcdFailure refusal;
  private long refusedNanos;

  EtcdLogin(Supplier<AuthenticateRequest> credentials) {
    this.credentials = credentials;
  }

  /**
   * Sends a call. If etcd rejects its token, none of it was applied, so it is sent once more with a
   * new token.
   */
  <Q, R> void call(
      EtcdConnection connection,
      MethodDescriptor<Q, R> method,
      Q request,
      Consumer<R> onReply,
      Consumer<EtcdFailure> onFailure) {
    Deadline deadline = EtcdConnection.deadline();
    Consumer<Metadata> again =
        token -> connection.send(method, request, token, deadline, onReply, onFailure);
    Consumer<Metadata> first =
        token ->
            connection.send(
                method,
                request,
                token,
                deadline,
                onReply,
                failure -> {
                  if (failure.isStaleToken() || (failure.isDenial() && !token.containsKey(TOKEN))) {
                    forget(token);
                    withToken(connection, new Waiter(deadline, again, onFailure));
                  } else {
                    onFailure.accept(failure);
                  }
                });
    withToken(connection, new Waiter(deadline, first, onFailure));
  }

  /** The headers with the latest token, which may have expired. */
  Metadata headers() {
    return headers == null ? new Metadata() : headers;
  }

  /** Drops a rejected token, unless another call has already replaced it. */
  private void forget(Metadata stale) {
    if (stale.equals(headers)) {
      headers = null;
    }
  }

  private void withToken(EtcdConnection connection, Waiter waiter) {
    if (headers != null) {
      waiter.onToken().accept(headers);
    } else if (refusal != null
        && System.nanoTime() - refusedNanos < PAUSE_AFTER_REFUSAL.toNanos()) {
      waiter.onFailure().accept(refusal);
    } else {
      awaitLogin(connection, waiter);
    }
  }

  private void awaitLogin(EtcdConnection connection, Waiter waiter) {
    boolean underWay = waiting.containsKey(connection);
    Set<Waiter> waiters = waiting.computeIfAbsent(connection, any -> new LinkedHashSet<>());
    waiters.add(waiter);
    // The call has its own deadline, which may come before that of the login.
    connection.at(
        waiter.deadline(),
        () -> {
          if (waiters.remove(waiter)) {
            waiter.onFailure().accept(connection.failure(Status.DEADLINE_EXCEEDED));
          }
        });
    if (!underWay) {
      logIn(connection);
    }
  }

  private List<Waiter> release(EtcdConnection connection) {
    Set<Waiter> waiters = Objects.requireNonNull(waiting.remove(connection));
    List<Waiter> released = List.copyOf(waiters);
    waiters.clear();
    return released;
  }

  private void logIn(EtcdConnection connection) {
    Consumer<Metadata> admitted =
        token -> {
          headers = token;
          release(connection).forEach(waiter -> waiter.onToken().accept(token));
        };
    connection.send(
        AuthGrpc.getAuthenticateMethod(),
        credentials.get(),
        new Metadata(),
        EtcdConnection.deadline(),
        reply -> {
          Metadata token = new Metadata();
          token.put(TOKEN, reply.getToken());
          admitted.accept(token);
        },
        failure -> {
          if (failure.isAuthenticationOff()) {
            admitted.accept(new Metadata());
            return;
          }
          if (failure.isRefusal()) {
            refusal = failure;
            refusedNanos = System.nanoTime();
          }
          release(connection).forEach(waiter -> waiter.onFailure().accept(failure));
        });
  }
}
