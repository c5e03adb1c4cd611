package io.fenceline.stores;

import static io.fenceline.stores.RetryingStoreClient.awaitFailure;
import static org.assertj.core.api.Assertions.assertThat;

import io.etcd.jetcd.api.KVGrpc;
import io.etcd.jetcd.api.WatchGrpc;
import io.fenceline.engine.port.Store;
import io.fenceline.stores.etcd.EtcdStore;
import io.fenceline.testkit.etcd.EtcdCluster;
import io.grpc.Metadata;
import io.grpc.Server;
import io.grpc.ServerCall;
import io.grpc.ServerCallHandler;
import io.grpc.ServerInterceptor;
import io.grpc.Status;
import io.grpc.netty.NettyServerBuilder;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** A node whose nearest member is a learner, as while that member is being replaced. */
class EtcdLearnerTest {
  @AutoClose private final EtcdCluster etcd = EtcdCluster.startInstalled();

  /** Answers every call as a learner of etcd 3.6 does. */
  private static final class NewerLearner implements ServerInterceptor {
    @Override
    public <Q, R> ServerCall.Listener<Q> interceptCall(
        ServerCall<Q, R> call, Metadata headers, ServerCallHandler<Q, R> next) {
      call.close(
          Status.FAILED_PRECONDITION.withDescription("etcdserver: rpc not supported for learner"),
          new Metadata());
      return new ServerCall.Listener<>() {};
    }
  }

  @Test
  void aRealLearnerIsPassedOver() {
    assertPassedOver(etcd.addLearner());
  }

  @Test
  void soIsOneThatAnswersWithTheCodeOfARefusal() throws IOException {
    Server learner =
        NettyServerBuilder.forAddress(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0))
            .addService(new KVGrpc.KVImplBase() {})
            .addService(new WatchGrpc.WatchImplBase() {})
            .intercept(new NewerLearner())
            .build()
            .start();
    try {
      assertPassedOver(URI.create("http://127.0.0.1:" + learner.getPort()));
    } finally {
      learner.shutdownNow();
    }
  }

  private void assertPassedOver(URI learner) {
    try (Store alone = new EtcdStore(List.of(learner), "/p/")) {
      awaitFailure(() -> alone.get("k"), "it is a learner");
    }
    try (Store store = new EtcdStore(List.of(learner, etcd.endpoints().get(0)), "/p/")) {
      RetryingStoreClient client = new RetryingStoreClient(store);
      long revision = client.put("k", "v");
      assertThat(client.get("k")).isPresent();
      assertThat(RecordingWatcher.until(store, "k", revision - 1, revision).changes()).hasSize(1);
    }
  }
}
