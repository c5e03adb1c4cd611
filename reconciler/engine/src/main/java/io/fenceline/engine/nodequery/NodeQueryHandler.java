package io.fenceline.engine.nodequery;

import io.fenceline.engine.device.DeviceCaller;
import io.fenceline.engine.device.TaskFactory;
import io.fenceline.engine.mirror.Mirror;
import io.fenceline.engine.mirror.Seen;
import io.fenceline.engine.port.Devices;
import io.fenceline.engine.port.Diagnosis;
import io.fenceline.engine.port.Store;
import io.fenceline.engine.port.TargetRef;
import io.fenceline.engine.port.Transaction;
import io.fenceline.engine.store.NodeQuery;
import io.fenceline.engine.store.NodeQuery.Result;
import io.fenceline.engine.store.RecordCodec;
import io.fenceline.engine.store.StoreKeys;
import io.fenceline.engine.store.Stored;
import io.fenceline.engine.support.Loop;
import io.fenceline.engine.support.NodeIdentity;
import io.fenceline.model.plan.Target;
import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;

/** Answers each {@link NodeQuery} that is addressed to this process, once. */
public final class NodeQueryHandler {
  private final NodeIdentity self;
  private final Store store;
  private final Loop loop;
  private final Mirror mirror;
  private final DeviceCaller devices;
  private final TaskFactory tasks;
  private final Set<String> started = new HashSet<>();

  public NodeQueryHandler(
      NodeIdentity self,
      Store store,
      Loop loop,
      Mirror mirror,
      DeviceCaller devices,
      TaskFactory tasks) {
    this.self = self;
    this.store = store;
    this.loop = loop;
    this.mirror = mirror;
    this.devices = devices;
    this.tasks = tasks;
  }

  public void sync() {
    Map<String, Seen<NodeQuery>> open = mirror.queries().open();
    started.retainAll(open.keySet());
    open.forEach(
        (id, query) -> {
          if (query.value().incarnation().equals(self.incarnation()) && started.add(id)) {
            handle(id, query.stored());
          }
        });
  }

  private void handle(String id, Stored<NodeQuery> query) {
    boolean diagnose = query.value().kind() == NodeQuery.Kind.DIAGNOSE;
    Map<Object, CompletableFuture<Diagnosis>> byDevice = new HashMap<>();
    List<CompletableFuture<Result>> results =
        query.value().targets().stream()
            .flatMap(target -> tasks.forQuery(target).stream())
            .map(check -> diagnose ? diagnose(check, byDevice) : read(check))
            .toList();
    loop.when(
        CompletableFuture.allOf(results.toArray(CompletableFuture<?>[]::new)),
        done -> {
          NodeQuery.Answer answer =
              new NodeQuery.Answer(
                  diagnose ? devices.addresses() : List.of(),
                  results.stream().map(CompletableFuture::join).toList());
          // This is not retried. If it is lost, the asker reports that this node gave no answer.
          var unused =
              store.commit(
                  new Transaction(
                      List.of(query.unchanged()),
                      List.of(query.deleted(), RecordCodec.put(StoreKeys.ANSWERS + id, answer))));
        });
  }

  private CompletableFuture<Result> read(Devices.Task check) {
    Duration began = loop.now();
    CompletableFuture<Result> result = new CompletableFuture<>();
    devices.perform(
        check,
        read ->
            result.complete(
                new Result(TargetRef.of(check), loop.since(began), read.reading(), null)));
    return result;
  }

  /**
   * The plans on a shared device share one diagnosis, so that a BMC is not asked once for each. It
   * runs as a routine task, so that it takes no thread from a failover.
   */
  private CompletableFuture<Result> diagnose(
      Devices.Task check, Map<Object, CompletableFuture<Diagnosis>> byDevice) {
    Duration began = loop.now();
    TargetRef ref = TargetRef.of(check);
    Target target = check.target();
    return byDevice
        .computeIfAbsent(
            target.isShared() ? List.of(target.device(), target.settings()) : ref,
            first -> devices.diagnose(check.withRoutine(true), tasks.peers(check, loop.now())))
        .thenApply(diagnosis -> new Result(ref, loop.since(began), null, diagnosis));
  }
}
