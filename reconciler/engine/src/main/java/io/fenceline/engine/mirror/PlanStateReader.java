package io.fenceline.engine.mirror;

import io.fenceline.engine.port.Store;
import io.fenceline.engine.store.HashedPlan;
import io.fenceline.engine.store.PlanStateRecord;
import io.fenceline.engine.store.RecordCodec;
import io.fenceline.engine.store.StoreKeys;
import io.fenceline.engine.store.UnreadableRecordException;
import io.fenceline.engine.support.Loop;
import io.fenceline.model.plan.PlanName;
import io.fenceline.model.state.PlanState;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * One linearizable read of a plan's state, for a lease request, which may not rest on the mirror.
 * Only the plan's definition is taken from the mirror, and only if it has the hash that the state
 * names. Otherwise both keys are read from the store, at one revision.
 *
 * @param onState is given null if the plan has no state
 * @param onFailure is given the reason, in words for the operator
 */
public record PlanStateReader(
    Store store,
    Loop loop,
    Mirror mirror,
    PlanName plan,
    Consumer<@Nullable PlanState> onState,
    Consumer<String> onFailure) {

  public void start() {
    await(store.get(StoreKeys.planState(plan)), found -> stateRead(found.orElse(null)));
  }

  private void stateRead(Store.@Nullable Entry entry) {
    if (entry == null) {
      onState.accept(null);
      return;
    }
    PlanStateRecord record = RecordCodec.decode(entry, PlanStateRecord.class).value();
    HashedPlan definition = mirror.plan(plan).definition();
    if (record.fits(definition)) {
      onState.accept(record.toState(plan, definition));
    } else {
      await(store.scan(StoreKeys.planState(plan), null, 1, 0), this::readDefinitionOf);
    }
  }

  private void readDefinitionOf(Store.Page statePage) {
    Store.Entry state = find(statePage, StoreKeys.planState(plan));
    String key = StoreKeys.definition(plan);
    await(
        store.scan(key, null, 1, statePage.revision()),
        page ->
            onState.accept(state == null ? null : PlanStateRecord.read(state, find(page, key))));
  }

  /** Only a scan can name a revision. One for plan "erp" finds "erp2" if "erp" is absent. */
  private static Store.@Nullable Entry find(Store.Page page, String key) {
    return page.entries().stream().filter(entry -> entry.key().equals(key)).findAny().orElse(null);
  }

  private <T> void await(CompletableFuture<T> read, Consumer<T> then) {
    loop.when(
        read,
        value -> {
          try {
            then.accept(value);
          } catch (UnreadableRecordException e) {
            onFailure.accept(String.valueOf(e.getMessage()));
          }
        },
        cause -> onFailure.accept("the store is unreachable: " + cause));
  }
}
