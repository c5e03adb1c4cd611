package io.fenceline.lab.loopback;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.fenceline.engine.store.Json;
import io.fenceline.engine.store.StoreKeys;
import io.fenceline.model.plan.NodeName;
import io.fenceline.stores.etcd.EtcdStore;
import io.fenceline.testkit.etcd.EtcdCluster;
import java.util.Base64;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;

/** Keeps rewriting a dead node's last report, until another process writes one of its own. */
final class ForgedHeartbeats implements AutoCloseable {
  private static final String REWRITE =
      """
      {"compare": [{"key": "%1$s", "target": "VALUE", "result": "EQUAL", "value": "%2$s"}],
       "success": [{"request_put": {"key": "%1$s", "value": "%2$s"}}]}""";

  private final ScheduledExecutorService timer = Executors.newSingleThreadScheduledExecutor();
  private volatile boolean replaced;

  ForgedHeartbeats(EtcdCluster etcd, String node) {
    String path = EtcdStore.DEFAULT_PREFIX + StoreKeys.heartbeat(new NodeName(node));
    String key = Base64.getEncoder().encodeToString(path.getBytes(UTF_8));
    String value =
        Json.MAPPER
            .readTree(etcd.post("/v3/kv/range", "{\"key\": \"" + key + "\"}"))
            .requiredAt("/kvs/0/value")
            .asString();
    Runnable rewrite =
        () ->
            replaced =
                !Json.MAPPER
                    .readTree(etcd.post("/v3/kv/txn", REWRITE.formatted(key, value)))
                    .path("succeeded")
                    .asBoolean(false);
    var unused = timer.scheduleWithFixedDelay(rewrite, 0, 100, TimeUnit.MILLISECONDS);
  }

  boolean wereReplaced() {
    return replaced;
  }

  @Override
  public void close() {
    timer.shutdownNow();
  }
}
