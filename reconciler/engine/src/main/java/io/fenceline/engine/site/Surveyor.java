package io.fenceline.engine.site;

import static java.util.Objects.requireNonNull;

import io.fenceline.core.plan.Site;
import io.fenceline.core.plan.Target;
import io.fenceline.core.state.Action;
import io.fenceline.core.state.PlanState;
import io.fenceline.engine.mirror.Seen;
import io.fenceline.engine.port.Transaction;
import io.fenceline.engine.records.Codec;
import io.fenceline.engine.records.Keys;
import io.fenceline.engine.records.Stored;
import io.fenceline.engine.records.Survey;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Answers the surveys that are addressed to this process, once each. */
final class Surveyor {
  private final Workshop shop;
  private final Set<String> started = new HashSet<>();

  Surveyor(Workshop shop) {
    this.shop = shop;
  }

  void sync() {
    Map<String, Seen<Survey>> open = shop.mirror().surveys().open();
    started.retainAll(open.keySet());
    open.forEach(
        (id, survey) -> {
          if (survey.value().incarnation().equals(shop.self().incarnation()) && started.add(id)) {
            read(id, survey.stored());
          }
        });
  }

  private void read(String id, Stored<Survey> stored) {
    Survey survey = stored.value();
    PlanState state = shop.mirror().plan(survey.plan()).state().orElse(null);
    Site site = state == null ? null : state.plan().sites().get(survey.site());
    if (state == null || site == null) {
      return;
    }
    List<Target> targets =
        site.readable().stream().filter(it -> survey.targets().contains(it.name())).toList();
    List<Survey.Found> found = new ArrayList<>();
    Duration began = shop.loop().now();
    for (Target target : targets) {
      shop.perform(
          Workshop.ownTask(
              survey.plan(),
              site.name(),
              target,
              Action.CHECK,
              state.generation(),
              Collections.min(List.of(target.timeout(), Survey.LONGEST_READ)),
              state.plan().perimeter(site.name(), target)),
          result -> {
            found.add(
                new Survey.Found(
                    target.name(), requireNonNull(result.reading()), shop.loop().since(began)));
            if (found.size() == targets.size()) {
              answer(id, stored, new Survey.Result(found));
            }
          });
    }
  }

  /** Sent once: if it is lost, whoever asked is told that this node gave no answer. */
  private void answer(String id, Stored<Survey> survey, Survey.Result result) {
    var unused =
        shop.store()
            .commit(
                new Transaction(
                    List.of(survey.unchanged()),
                    List.of(survey.deleted(), Codec.put(Keys.surveyResult(id), result))));
  }
}
