package io.fenceline.testkit.etcd;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.awaitility.Awaitility.await;

import io.fenceline.testkit.Services;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.net.HttpURLConnection;
import java.net.Proxy;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentSkipListSet;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.awaitility.core.ConditionTimeoutException;

/**
 * An etcd cluster on loopback ports, its members numbered from 0. It runs in containers where a
 * local Docker answers, unless FENCELINE_ETCD=local, and otherwise from the installed etcd.
 */
public final class EtcdCluster implements AutoCloseable {
  /** Whether -Detcd.version=recent asks for the etcd that .ci/install unpacks: 3.5.28 or later. */
  public static final boolean RECENT = "recent".equals(System.getProperty("etcd.version"));

  private static final Duration WAIT_TIMEOUT = Duration.ofSeconds(90);

  private final String token = "etcd-" + UUID.randomUUID();
  private final List<EtcdMember> members = new ArrayList<>();
  private final List<URI> endpoints;
  private final List<URI> peerUrls = new ArrayList<>();
  private final Set<Integer> running = new ConcurrentSkipListSet<>();

  private EtcdCluster(int size) {
    endpoints = IntStream.range(0, size).mapToObj(i -> freeUrl()).toList();
  }

  /** Starts 1 or 3 members, each with the extra flags, and waits until all serve. */
  public static EtcdCluster start(int size, String... extraFlags) {
    if (size != 1 && size != 3) {
      throw new IllegalArgumentException("a cluster has 1 or 3 members, not " + size);
    }
    EtcdCluster cluster = new EtcdCluster(size);
    if (!RECENT
        && !"local".equals(System.getenv("FENCELINE_ETCD"))
        && ContainerMember.dockerAnswers()) {
      return cluster.launch(() -> cluster.addContainers(List.of(extraFlags)));
    }
    return cluster.launch(() -> cluster.addProcesses(List.of(extraFlags)));
  }

  /** Installed members that know each other by these loopback addresses, as if on several hosts. */
  public static EtcdCluster startAt(List<String> hosts, String... extraFlags) {
    EtcdCluster cluster = new EtcdCluster(hosts.size());
    List<URI> peers =
        hosts.stream()
            .map(host -> URI.create("http://" + host + ":" + Services.freePort()))
            .toList();
    return cluster.launch(() -> cluster.addProcesses(peers, List.of(extraFlags)));
  }

  /** Installed members whose peers reach each at the URL that stands in front of its own. */
  public static EtcdCluster startBehind(int size, UnaryOperator<URI> inFront) {
    EtcdCluster cluster = new EtcdCluster(size);
    List<URI> own = Stream.generate(EtcdCluster::freeUrl).limit(size).toList();
    return cluster.launch(
        () -> cluster.addProcesses(own.stream().map(inFront).toList(), own, List.of()));
  }

  /** One installed etcd, whose data a test may {@link #wipe}, or {@link #snapshot} and rewind. */
  public static EtcdCluster startInstalled() {
    EtcdCluster cluster = new EtcdCluster(1);
    return cluster.launch(() -> cluster.addProcesses(List.of()));
  }

  /** One installed etcd that also listens on an https URL, with the TLS flags given. */
  public static EtcdCluster startWithTls(URI secureUrl, String... tlsFlags) {
    EtcdCluster cluster = new EtcdCluster(1);
    List<String> flags = new ArrayList<>(List.of(tlsFlags));
    flags.add("--listen-client-urls=" + cluster.endpointList() + "," + secureUrl);
    return cluster.launch(() -> cluster.addProcesses(flags));
  }

  /** The members' client URLs, which a restart does not change. */
  public List<URI> endpoints() {
    return endpoints;
  }

  /** The endpoints as {@code --etcd} takes them. */
  public String endpointList() {
    return endpoints.stream().map(URI::toString).collect(joining(","));
  }

  /** Adds a learner to a cluster from {@link #startInstalled}, and returns its client URL. */
  public URI addLearner() {
    URI client = freeUrl();
    List<URI> peers = List.of(peerUrls.get(0), freeUrl());
    post(
        "/v3/cluster/member/add",
        "{\"peerURLs\":[\"%s\"],\"isLearner\":true}".formatted(peers.get(1)));
    List<String> flags = flags(1, peers, client, client, peers.get(1));
    flags.add("--initial-cluster-state=existing");
    LocalMember learner = new LocalMember(program(), flags);
    members.add(learner);
    learner.start();
    return client;
  }

  /** As kill -9 does. */
  public void kill(int member) {
    running.remove(member);
    members.get(member).kill();
  }

  /** Starts a killed member on its old data. It does not wait: see {@link #awaitHealthy}. */
  public void restart(int member) {
    members.get(member).start();
    running.add(member);
  }

  /** Stops the process where it stands; its connections stay open and say nothing. */
  public void freeze(int member) {
    running.remove(member);
    members.get(member).freeze();
  }

  public void thaw(int member) {
    members.get(member).thaw();
    running.add(member);
  }

  /** Kills the member, and starts it again with no data. */
  public void wipe() {
    installed().wipeData();
    restart(0);
    awaitHealthy();
  }

  /** Copies the member's data directory, as a snapshot of its disk would. */
  public void snapshot() {
    installed().saveData();
  }

  /** Kills the member, and starts it again on the last snapshot. */
  public void rewind() {
    installed().wipeData();
    installed().loadData();
    restart(0);
    awaitHealthy();
  }

  /** Waits until every member that is neither killed nor frozen serves with a quorum. */
  public void awaitHealthy() {
    waitFor(
        () -> running.stream().allMatch(m -> says(m, "/health", "\"health\":\"true\"")),
        healthy -> healthy);
  }

  /** Waits until a member that is neither killed nor frozen leads, and returns it. */
  public int leader() {
    return waitFor(
            () ->
                running.stream()
                    .filter(m -> says(m, "/metrics", "\netcd_server_is_leader 1"))
                    .findFirst(),
            Optional::isPresent)
        .orElseThrow();
  }

  /** Discards the history before a revision. */
  public void compact(long revision) {
    post("/v3/kv/compaction", "{\"revision\":" + revision + ",\"physical\":true}");
  }

  /** Calls the leader's JSON gateway, and returns the body of a successful reply. */
  public String post(String path, String json, String... headers) {
    return send(endpoints.get(leader()).resolve(path), WAIT_TIMEOUT, json, headers);
  }

  @Override
  public void close() {
    members.forEach(EtcdMember::close);
  }

  private LocalMember installed() {
    if (members.size() == 1 && members.get(0) instanceof LocalMember member) {
      return member;
    }
    throw new IllegalStateException("this needs a cluster from startInstalled()");
  }

  private EtcdCluster launch(Runnable addMembers) {
    try {
      addMembers.run();
      IntStream.range(0, members.size()).forEach(this::restart);
      awaitHealthy();
      return this;
    } catch (RuntimeException e) {
      close();
      throw e;
    }
  }

  private void addProcesses(List<String> extraFlags) {
    addProcesses(endpoints.stream().map(e -> freeUrl()).toList(), extraFlags);
  }

  private void addProcesses(List<URI> peers, List<String> extraFlags) {
    addProcesses(peers, peers, extraFlags);
  }

  private void addProcesses(List<URI> peers, List<URI> listening, List<String> extraFlags) {
    Path etcd = program();
    peerUrls.addAll(peers);
    for (int i = 0; i < peers.size(); i++) {
      List<String> flags = flags(i, peers, endpoints.get(i), endpoints.get(i), listening.get(i));
      flags.addAll(extraFlags);
      members.add(new LocalMember(etcd, flags));
    }
  }

  private static Path program() {
    if (!RECENT) {
      return Services.program("etcd", "etcd-server");
    }
    Path recent = Services.cacheFolder("etcd-recent").resolve("bin/etcd");
    if (!Files.isExecutable(recent)) {
      throw Services.missing("there is no recent etcd at " + recent + ": run .ci/install");
    }
    return recent;
  }

  private void addContainers(List<String> extraFlags) {
    List<URI> peers =
        IntStream.range(0, endpoints.size())
            .mapToObj(i -> URI.create("http://" + token + "-" + i + ":2380"))
            .toList();
    URI clients = URI.create("http://0.0.0.0:" + ContainerMember.CLIENT_PORT);
    for (int i = 0; i < peers.size(); i++) {
      List<String> flags =
          flags(i, peers, endpoints.get(i), clients, URI.create("http://0.0.0.0:2380"));
      flags.addAll(extraFlags);
      members.add(new ContainerMember(peers.get(i).getHost(), endpoints.get(i).getPort(), flags));
    }
  }

  private List<String> flags(
      int member, List<URI> peers, URI client, URI listenClients, URI listenPeers) {
    String cluster =
        IntStream.range(0, peers.size())
            .mapToObj(i -> "m" + i + "=" + peers.get(i))
            .collect(joining(","));
    return new ArrayList<>(
        List.of(
            "--name=m" + member,
            "--listen-client-urls=" + listenClients,
            "--advertise-client-urls=" + client,
            "--listen-peer-urls=" + listenPeers,
            "--initial-advertise-peer-urls=" + peers.get(member),
            "--initial-cluster=" + cluster,
            "--initial-cluster-token=" + token,
            "--pre-vote=true"));
  }

  private <T> T waitFor(Callable<T> value, Predicate<T> condition) {
    try {
      return await().atMost(WAIT_TIMEOUT).until(value, condition);
    } catch (ConditionTimeoutException e) {
      String logs = members.stream().map(EtcdMember::log).collect(joining("\n----\n"));
      throw new IllegalStateException("etcd did not become ready:\n" + logs, e);
    }
  }

  private boolean says(int member, String path, String text) {
    try {
      return send(endpoints.get(member).resolve(path), Duration.ofSeconds(2), "").contains(text);
    } catch (UncheckedIOException notServing) {
      return false;
    }
  }

  /**
   * A POST, or with no body a GET. etcd 3.4 ends an error with an HTTP trailer, at which Java's
   * HttpClient fails and drops the error's text.
   */
  private static String send(URI uri, Duration timeout, String body, String... headers) {
    try {
      HttpURLConnection http = (HttpURLConnection) uri.toURL().openConnection(Proxy.NO_PROXY);
      http.setConnectTimeout((int) timeout.toMillis());
      http.setReadTimeout((int) timeout.toMillis());
      http.setRequestProperty("Connection", "close");
      for (int i = 0; i < headers.length; i += 2) {
        http.setRequestProperty(headers[i], headers[i + 1]);
      }
      if (!body.isEmpty()) {
        http.setDoOutput(true);
        http.getOutputStream().write(body.getBytes(UTF_8));
      }
      int status = http.getResponseCode();
      try (InputStream in = status == 200 ? http.getInputStream() : http.getErrorStream()) {
        String reply = in == null ? "" : new String(in.readAllBytes(), UTF_8);
        if (status != 200) {
          throw new IOException(uri + " answered " + status + " " + reply);
        }
        return reply;
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static URI freeUrl() {
    return URI.create("http://127.0.0.1:" + Services.freePort());
  }
}
