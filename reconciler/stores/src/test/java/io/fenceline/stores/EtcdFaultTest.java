package io.fenceline.stores;

import static io.fenceline.stores.RetryingStoreClient.eventually;
import static io.fenceline.stores.RetryingStoreClient.putting;
import static org.assertj.core.api.Assertions.assertThat;

import io.fenceline.engine.port.CommitResult;
import io.fenceline.engine.port.Store;
import io.fenceline.engine.port.StoreUnavailableException;
import io.fenceline.stores.etcd.EtcdStore;
import io.fenceline.testkit.etcd.EtcdCluster;
import io.fenceline.testkit.etcd.SlowLink;
import java.net.URI;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Three real members, of which the store starts on one that the test then harms. */
class EtcdFaultTest {
  /** Room for a busy machine, and well short of the 30 s that an unbounded call hangs. */
  private static final Duration BOUND = Store.DEADLINE.multipliedBy(6);

  private EtcdCluster etcd;
  private Store store;
  private RetryingStoreClient client;
  private RecordingWatcher watch;

  @BeforeEach
  void startEtcd() {
    etcd = EtcdCluster.start(3);
  }

  @AfterEach
  void stop() {
    if (store != null) {
      store.close();
    }
    if (etcd != null) {
      etcd.close();
    }
  }

  @Test
  void aFrozenFollowerIsLeftWithNoOtherTrafficAndReturnedToOnceItWorks() {
    int follower = (etcd.leader() + 1) % 3;
    startOn(follower);
    etcd.freeze(follower);
    assertThat(watch.awaitBreak()).contains("etcd at");
    assertWorks();

    RecordingWatcher away = new RecordingWatcher();
    store.watch("k", client.put("k", "away"), away);
    etcd.thaw(follower);
    away.awaitBreak();
    String nearest = etcd.endpoints().get(follower).getAuthority();
    eventually()
        .untilAsserted(
            () ->
                assertThat(store.scan("", null, 1, 1_000_000).handle((page, e) -> e).join())
                    .hasMessageContainingAll(nearest, "future"));
  }

  @Test
  void aReadThatMeetsAFrozenMemberIsAnsweredByAnother() {
    int follower = (etcd.leader() + 1) % 3;
    etcd.freeze(follower);
    eventually()
        .untilAsserted(
            () -> {
              try (Store fresh = open(follower)) {
                assertThat(fresh.get("k")).succeedsWithin(BOUND).isEqualTo(Optional.empty());
              }
            });
  }

  @Test
  void theWatchLeavesAMemberThatKeepsAnsweringLate() {
    AtomicReference<Duration> roundTrip = new AtomicReference<>(Duration.ZERO);
    List<URI> endpoints = new ArrayList<>(etcd.endpoints());
    endpoints.set(0, SlowLink.to(endpoints.get(0), roundTrip::get));
    startOn(endpoints);
    try (Store other = open(1)) {
      RetryingStoreClient writer = new RetryingStoreClient(other);
      eventually()
          .until(
              () -> {
                // By small steps, so that the watch is never silent.
                roundTrip.updateAndGet(
                    before -> Collections.min(List.of(before.plusMillis(40), BOUND)));
                writer.put("k", "v");
                return !watch.causes.isEmpty();
              });
    }
    assertThat(watch.awaitBreak()).contains(endpoints.get(0).getAuthority());
    assertWorks();
  }

  @Test
  void aFrozenLeaderIsLeft() {
    int leader = etcd.leader();
    startOn(leader);
    etcd.freeze(leader);
    assertThat(store.commit(putting("k", "lost"))).succeedsWithin(BOUND);
    watch.awaitBreak();
    assertWorks();
    etcd.thaw(leader);
    etcd.awaitHealthy();
    assertWorks();
  }

  @Test
  void eachMemberInTurnIsKilledAndRestarted() {
    startOn(0);
    for (int member = 0; member < 3; member++) {
      etcd.kill(member);
      assertWorks();
      etcd.restart(member);
      etcd.awaitHealthy();
    }
    assertThat(watch.causes).as("broken once, and never resumed").hasSize(1);
    assertThat(watch.changes()).hasSize(1);
  }

  @Test
  void withoutAQuorumEverythingEndsWithACauseAndAfterwardsWorksAgain() {
    startOn(0);
    etcd.kill(1);
    etcd.freeze(2);
    assertEverythingEnds();
    watch.awaitBreak();
    RetryingStoreClient.awaitFailure(() -> store.get("k"), "no leader");
    RetryingStoreClient.awaitFailure(() -> store.get("k"), "Connection refused");
    RetryingStoreClient.awaitFailure(() -> store.get("k"), "no answer in time");
    assertEverythingEnds();
    RecordingWatcher during = new RecordingWatcher();
    store.watch("", 1, during);
    during.awaitBreak();

    // The quorum returns only through the member whose connections were being refused.
    etcd.restart(1);
    etcd.awaitHealthy();
    assertWorks();
  }

  @Test
  void aCommitIsNotSentAgainToAnotherMember() {
    int follower = (etcd.leader() + 1) % 3;
    etcd.freeze(follower);
    CommitResult result =
        eventually()
            .until(
                () -> {
                  try (Store fresh = open(follower)) {
                    new RetryingStoreClient(fresh).resend(putting("once", null));
                  }
                  try (Store fresh = open(follower)) {
                    return fresh.commit(putting("once", "v")).join();
                  }
                },
                CommitResult.Unknown.class::isInstance);
    assertThat(((CommitResult.Unknown) result).cause()).contains("no answer in time");
    store = open((follower + 1) % 3);
    assertThat(new RetryingStoreClient(store).get("once")).isEmpty();
  }

  private List<URI> endpointsFrom(int firstMember) {
    List<URI> endpoints = new ArrayList<>(etcd.endpoints());
    Collections.rotate(endpoints, -firstMember);
    return endpoints;
  }

  private Store open(int firstMember) {
    return new EtcdStore(endpointsFrom(firstMember), EtcdStore.DEFAULT_PREFIX);
  }

  private void startOn(int member) {
    startOn(endpointsFrom(member));
  }

  /** A slow start can move a store to another member; then this begins again. */
  private void startOn(List<URI> endpoints) {
    String address = endpoints.get(0).getAuthority();
    eventually()
        .untilAsserted(
            () -> {
              if (store != null) {
                store.close();
              }
              store = new EtcdStore(endpoints, EtcdStore.DEFAULT_PREFIX);
              client = new RetryingStoreClient(store);
              watch = new RecordingWatcher();
              long revision = client.put("k", "start");
              store.watch("k", revision - 1, watch);
              watch.awaitRevisionOrBreak(revision);
              // A refusal names the member in use.
              Throwable refusal = store.scan("", null, 1, revision + 99).handle((p, e) -> e).join();
              assertThat(refusal).hasMessageContainingAll(address, "future");
              assertThat(watch.causes).isEmpty();
            });
  }

  private void assertWorks() {
    long revision = client.put("w", "v");
    assertThat(client.get("w")).contains(new Store.Entry("w", "v", revision));
    assertThat(RecordingWatcher.until(store, "w", revision - 1, revision).changes()).hasSize(1);
  }

  private void assertEverythingEnds() {
    List<CompletableFuture<?>> reads = List.of(store.get("k"), store.scan("", null, 10, 0));
    List<CompletableFuture<CommitResult>> commits =
        IntStream.range(0, 5).mapToObj(i -> store.commit(putting("u", "v"))).toList();
    for (CompletableFuture<?> read : reads) {
      assertThat(read)
          .failsWithin(BOUND)
          .withThrowableThat()
          .withCauseInstanceOf(StoreUnavailableException.class)
          .withMessageContaining("etcd at 127.0.0.1");
    }
    for (CompletableFuture<CommitResult> commit : commits) {
      assertThat(commit).succeedsWithin(BOUND).asString().contains("Unknown", "etcd at 127.0.0.1");
    }
  }
}
