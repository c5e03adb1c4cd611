package io.fenceline.engine.nodequery;

import static java.util.Objects.requireNonNull;

import io.fenceline.engine.device.DeviceCaller;
import io.fenceline.engine.mirror.Seen;
import io.fenceline.engine.port.Transaction;
import io.fenceline.engine.store.NodeQuery;
import io.fenceline.engine.store.RecordCodec;
import io.fenceline.engine.store.StoreKeys;
import io.fenceline.engine.store.Stored;
import io.fenceline.model.plan.Site;
import io.fenceline.model.plan.Target;
import io.fenceline.model.state.Action;
import io.fenceline.model.state.PlanState;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Answers the surveys that are addressed to this process, once each. */
public final class NodeQueryHandler {
  private final DeviceCaller shop;
  private final Set<String> started = new HashSet<>();

  public NodeQueryHandler(DeviceCaller shop) {
    this.shop = shop;
  }

  public void sync() {
    Map<String, Seen<NodeQuery>> open = shop.mirror().surveys().open();
    started.retainAll(open.keySet());
    open.forEach(
        (id, survey) -> {
          if (survey.value().incarnation().equals(shop.self().incarnation()) && started.add(id)) {
            read(id, survey.stored());
          }
        });
  }

  private void read(String id, Stored<NodeQuery> stored) {
    NodeQuery query = stored.value();
    PlanState state = shop.mirror().plan(query.plan()).state().orElse(null);
    Site site = state == null ? null : state.plan().sites().get(query.site());
    if (state == null || site == null) {
      return;
    }
    List<Target> targets =
        site.readableTargets().stream().filter(it -> query.targets().contains(it.name())).toList();
    List<NodeQuery.Found> found = new ArrayList<>();
    Duration began = shop.loop().now();
    for (Target target : targets) {
      shop.perform(
          DeviceCaller.ownTask(
              query.plan(),
              site.name(),
              target,
              Action.CHECK,
              state.generation(),
              Collections.min(List.of(target.timeout(), NodeQuery.LONGEST_READ)),
              state.plan().perimeter(site.name(), target)),
          result -> {
            found.add(
                new NodeQuery.Found(
                    target.name(), requireNonNull(result.reading()), shop.loop().since(began)));
            if (found.size() == targets.size()) {
              answer(id, stored, new NodeQuery.Result(found));
            }
          });
    }
  }

  /** Sent once: if it is lost, whoever asked is told that this node gave no answer. */
  private void answer(String id, Stored<NodeQuery> survey, NodeQuery.Result result) {
    var unused =
        shop.store()
            .commit(
                new Transaction(
                    List.of(survey.unchanged()),
                    List.of(
                        survey.deleted(), RecordCodec.put(StoreKeys.surveyResult(id), result))));
  }
}
