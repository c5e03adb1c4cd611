package io.fenceline.engine.nodequery;

import io.fenceline.engine.device.DeviceCaller;
import io.fenceline.engine.mirror.Seen;
import io.fenceline.engine.port.Devices;
import io.fenceline.engine.port.Diagnosis;
import io.fenceline.engine.port.Transaction;
import io.fenceline.engine.store.Exam;
import io.fenceline.engine.store.NodeQuery;
import io.fenceline.engine.store.RecordCodec;
import io.fenceline.engine.store.StoreKeys;
import io.fenceline.engine.store.Stored;
import io.fenceline.model.command.SecondsText;
import io.fenceline.model.plan.Site;
import io.fenceline.model.plan.Target;
import io.fenceline.model.state.Action;
import io.fenceline.model.state.PlanState;
import io.fenceline.model.state.Tick;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;

/** Answers the exams that are addressed to this process, once each. */
public final class Examinee {
  private static final Duration MARGIN = Duration.ofMillis(500);

  private final DeviceCaller shop;
  private final Set<String> started = new HashSet<>();

  public Examinee(DeviceCaller shop) {
    this.shop = shop;
  }

  public void sync() {
    Map<String, Seen<Exam>> open = shop.mirror().surveys().exams();
    started.retainAll(open.keySet());
    open.forEach(
        (id, exam) -> {
          if (exam.value().incarnation().equals(shop.self().incarnation()) && started.add(id)) {
            sit(id, exam.stored());
          }
        });
  }

  private void sit(String id, Stored<Exam> exam) {
    // Plans on one device share its diagnosis, so that a BMC is not asked once for each.
    Map<Object, CompletableFuture<Diagnosis>> byDevice = new HashMap<>();
    List<CompletableFuture<Exam.Found>> found = new ArrayList<>();
    for (Exam.Subject subject : exam.value().subjects()) {
      check(subject)
          .ifPresent(
              task -> {
                Target target = task.target();
                Object key =
                    target.isShared() ? List.of(target.device(), target.settings()) : subject;
                found.add(
                    byDevice
                        .computeIfAbsent(key, first -> diagnose(task))
                        .thenApply(diagnosis -> new Exam.Found(subject, diagnosis)));
              });
    }
    shop.loop()
        .when(
            CompletableFuture.allOf(found.toArray(CompletableFuture<?>[]::new)),
            done -> answer(id, exam, found.stream().map(CompletableFuture::join).toList()));
  }

  private CompletableFuture<Diagnosis> diagnose(Devices.Task check) {
    CompletableFuture<Diagnosis> found = shop.ports().devices().diagnose(check).copy();
    String hung = "its driver has not returned in " + SecondsText.format(check.timeout());
    shop.loop()
        .after(
            check.timeout().plus(MARGIN),
            () -> found.complete(Diagnosis.of(Diagnosis.Kind.SILENT, hung)));
    return found;
  }

  /**
   * Routine, so that it takes no thread from a failover. Empty if a commit has dropped the target.
   */
  private Optional<Devices.Task> check(Exam.Subject subject) {
    PlanState state = shop.mirror().plan(subject.plan()).state().orElse(null);
    Site site = state == null ? null : state.plan().sites().get(subject.site());
    if (state == null || site == null) {
      return Optional.empty();
    }
    return site.target(subject.target())
        .map(
            target ->
                new Devices.Task(
                    subject.plan(),
                    site.name(),
                    target,
                    Action.CHECK,
                    state.generation(),
                    Tick.ZERO,
                    Collections.min(List.of(target.timeout(), NodeQuery.LONGEST_READ)),
                    null,
                    state.plan().perimeter(site.name(), target),
                    null,
                    false,
                    true));
  }

  /** Sent once: if it is lost, whoever asked is told that this node gave no answer. */
  private void answer(String id, Stored<Exam> exam, List<Exam.Found> found) {
    Exam.Result result = new Exam.Result(shop.ports().devices().addresses(), found);
    var unused =
        shop.store()
            .commit(
                new Transaction(
                    List.of(exam.unchanged()),
                    List.of(exam.deleted(), RecordCodec.put(StoreKeys.EXAM_RESULTS + id, result))));
  }
}
