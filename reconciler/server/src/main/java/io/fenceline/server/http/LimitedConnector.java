package io.fenceline.server.http;

import com.google.common.collect.HashMultiset;
import com.google.common.collect.Multiset;
import com.google.common.util.concurrent.RateLimiter;
import com.sun.management.UnixOperatingSystemMXBean;
import java.lang.management.ManagementFactory;
import java.net.InetAddress;
import java.nio.channels.SelectionKey;
import java.nio.channels.SocketChannel;
import java.time.Duration;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import org.eclipse.jetty.io.EndPoint;
import org.eclipse.jetty.io.ManagedSelector;
import org.eclipse.jetty.io.SocketChannelEndPoint;
import org.eclipse.jetty.io.ssl.SslConnection;
import org.eclipse.jetty.server.ConnectionFactory;
import org.eclipse.jetty.server.NetworkConnectionLimit;
import org.eclipse.jetty.server.Request;
import org.eclipse.jetty.server.Server;
import org.eclipse.jetty.server.ServerConnector;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Limits the API's connections, so that clients cannot use up the node's descriptors or memory. At
 * the limit, a new connection replaces an old one. Refusing it would let idle or stalled
 * connections lock a lease client out.
 */
final class LimitedConnector extends ServerConnector {
  private static final Logger LOG = LoggerFactory.getLogger(LimitedConnector.class);
  private static final int MAX_CONNECTIONS = 10_000;
  private static final int HEAP_BYTES_PER_CONNECTION = 256 << 10;
  private static final int ACCEPT_QUEUE = 1024;
  private static final Duration IDLE_TIMEOUT = Duration.ofSeconds(30);

  /** How many more may be open while the ones that they replace are being closed. */
  private static final int OVERLAP = 32;

  private final int limit;
  private final Set<Client> clients = new HashSet<>();
  private final HandshakeQueue handshakes = new HandshakeQueue(getExecutor());
  private final RateLimiter warnings = RateLimiter.create(1.0 / 60);

  /** One connection, and what decides whether it is replaced. */
  final class Client extends SocketChannelEndPoint {
    private final InetAddress address;
    private volatile long lastRequestNanos = System.nanoTime();
    private volatile boolean asksForLeases;
    private volatile boolean beingServed;

    private Client(SocketChannel channel, ManagedSelector selector, SelectionKey key) {
      super(channel, selector, key, LimitedConnector.this.getScheduler());
      this.address = channel.socket().getInetAddress();
    }

    @Override
    public @Nullable Runnable onSelected() {
      Runnable task = super.onSelected();
      if (task == null || !awaitsHandshake()) {
        return task;
      }
      handshakes.add(address, this, task);
      return null;
    }

    /** Runs a task of this connection's TLS layer. */
    void execute(Runnable task) {
      if (awaitsHandshake()) {
        handshakes.add(address, this, task);
      } else {
        getExecutor().execute(task);
      }
    }

    private boolean awaitsHandshake() {
      return getConnection() instanceof SslConnection tls && tls.getBytesOut() == 0 && isOpen();
    }

    void askedForLease(Request request) {
      lastRequestNanos = request.getHeadersNanoTime();
      asksForLeases = true;
    }

    /** A connection is never replaced while a route works on its request. */
    void setBeingServed(boolean served) {
      lastRequestNanos = System.nanoTime();
      beingServed = served;
    }
  }

  LimitedConnector(Server server, int limit, ConnectionFactory... factories) {
    super(server, factories);
    this.limit = limit;
    setIdleTimeout(IDLE_TIMEOUT.toMillis());
    setAcceptQueueSize(ACCEPT_QUEUE);
    server.addBean(new NetworkConnectionLimit(limit + OVERLAP, this));
  }

  static int limitForThisProcess() {
    long descriptors =
        ManagementFactory.getOperatingSystemMXBean() instanceof UnixOperatingSystemMXBean unix
            ? unix.getMaxFileDescriptorCount()
            : Long.MAX_VALUE;
    return limitFor(descriptors, Runtime.getRuntime().maxMemory());
  }

  static int limitFor(long descriptors, long heapBytes) {
    return (int)
        Math.min(MAX_CONNECTIONS, Math.min(descriptors / 2, heapBytes / HEAP_BYTES_PER_CONNECTION));
  }

  static Client clientOf(Request request) {
    EndPoint end = request.getConnectionMetaData().getConnection().getEndPoint();
    return (Client) (end instanceof EndPoint.Wrapper tls ? tls.unwrap() : end);
  }

  @Override
  protected SocketChannelEndPoint newEndPoint(
      SocketChannel channel, ManagedSelector selector, SelectionKey key) {
    Client client = new Client(channel, selector, key);
    client.setIdleTimeout(getIdleTimeout());
    return client;
  }

  @Override
  protected void onEndPointOpened(EndPoint opened) {
    super.onEndPointOpened(opened);
    add((Client) opened).ifPresent(this::replace);
  }

  @Override
  protected void onEndPointClosed(EndPoint closed) {
    synchronized (clients) {
      clients.remove(closed);
    }
    handshakes.remove(((Client) closed).address, closed);
    super.onEndPointClosed(closed);
  }

  /**
   * Returns the connection to close, if there are now too many. Lease clients and the rest are two
   * groups, and the larger gives way, so that neither can push the other out. Within it, so does
   * the address with the most. Only a whole request counts as use, since a client may trickle bytes
   * for ever.
   */
  private Optional<Client> add(Client opened) {
    synchronized (clients) {
      clients.add(opened);
      if (clients.size() <= limit) {
        return Optional.empty();
      }
      Map<Boolean, List<Client>> groups =
          clients.stream()
              .filter(client -> !client.beingServed)
              .collect(Collectors.partitioningBy(client -> client.asksForLeases));
      List<Client> larger = Collections.max(groups.values(), Comparator.comparingInt(List::size));
      Multiset<InetAddress> addresses = HashMultiset.create();
      larger.forEach(client -> addresses.add(client.address));
      Optional<Client> oldest =
          larger.stream()
              .min(
                  Comparator.comparingInt((Client client) -> -addresses.count(client.address))
                      .thenComparingLong(client -> client.lastRequestNanos));
      oldest.ifPresent(clients::remove);
      return oldest;
    }
  }

  private void replace(Client old) {
    if (warnings.tryAcquire()) {
      LOG.warn(
          "the API is at its limit of {} connections, and closes the least recently used, such as"
              + " one from {}",
          limit,
          old.getRemoteSocketAddress());
    }
    old.close();
  }
}
