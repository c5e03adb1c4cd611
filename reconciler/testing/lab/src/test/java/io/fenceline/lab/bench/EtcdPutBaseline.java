package io.fenceline.lab.bench;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.etcd.jetcd.ByteSequence;
import io.etcd.jetcd.Client;
import io.etcd.jetcd.KV;
import java.net.URI;
import java.time.Duration;
import java.util.stream.Stream;

/** The yardstick: one put of 1 KiB through a plain etcd client. */
final class EtcdPutBaseline implements AutoCloseable {
  private static final int WARM_UP = 2000;
  private static final ByteSequence KEY = ByteSequence.from("/bench/bare", UTF_8);
  private static final ByteSequence VALUE = ByteSequence.from(new byte[1024]);

  private final Client client;
  private final KV store;

  EtcdPutBaseline(URI member) {
    client = Client.builder().endpoints(member).build();
    store = client.getKVClient();
    Stream.generate(this::time).limit(WARM_UP).forEach(discarded -> {});
  }

  Duration time() {
    long began = System.nanoTime();
    store.put(KEY, VALUE).join();
    return Duration.ofNanos(System.nanoTime() - began);
  }

  @Override
  public void close() {
    client.close();
  }
}
