package io.fenceline.server.release;

import static org.assertj.core.api.Assertions.assertThat;

import io.fenceline.driver.Layer;
import io.fenceline.driver.Outcome;
import io.fenceline.driver.Place;
import io.fenceline.driver.Settings;
import io.fenceline.engine.port.Devices;
import io.fenceline.model.call.CallResult;
import io.fenceline.model.plan.Generation;
import io.fenceline.model.plan.PlanName;
import io.fenceline.model.plan.SiteName;
import io.fenceline.model.plan.Target;
import io.fenceline.model.plan.TargetName;
import io.fenceline.model.state.Action;
import io.fenceline.model.state.Tick;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The node and {@code relax --local} never change a database's setting at the same time. */
class RelaxGuardTest {
  private static final PlanName ERP = new PlanName("erp");
  private static final SiteName DC1 = new SiteName("dc1");
  private static final Devices.Task APPLY =
      Devices.Task.of(
          ERP,
          DC1,
          new Target(
              new TargetName("db"),
              Target.Role.FENCE,
              "test",
              new Settings(Map.of()),
              Layer.WORKLOAD,
              1,
              true,
              Place.SITE,
              Place.SITE,
              Duration.ofSeconds(20),
              "db",
              Set.of(),
              Set.of(),
              Map.of(),
              null,
              null,
              null),
          Action.APPLY_REQUIRED,
          new Generation(1));
  private static final CallResult DONE = CallResult.of(Tick.ZERO, Outcome.done(""), null);

  @TempDir Path directory;

  @Test
  void theNodeMayNotApplyWhileTheCommandRunsOrItsTimeDoes() throws IOException {
    RelaxRecords records = new RelaxRecords(directory);
    try (RelaxGuard guard =
        new RelaxGuard(task -> CompletableFuture.completedFuture(DONE), directory)) {
      assertThat(guard.perform(APPLY).join()).isEqualTo(DONE);
      try (RelaxRecords.Lock lock = records.tryLock(ERP)) {
        assertThat(lock).isNotNull();
        assertThat(guard.perform(APPLY).join().outcome().detail()).contains("relax --local");
        records.write(ERP, entry(Instant.now().plusSeconds(3600)));
      }
      assertThat(guard.perform(APPLY).join().outcome().detail()).contains("relax --local");
      records.write(ERP, entry(Instant.EPOCH));
      assertThat(guard.perform(APPLY).join()).isEqualTo(DONE);
    }
  }

  @Test
  void theCommandWaitsForAChangeThatTheNodeHasBegun() throws IOException {
    CompletableFuture<Boolean> begun = new CompletableFuture<>();
    CompletableFuture<CallResult> driver = new CompletableFuture<>();
    Devices slow =
        task -> {
          begun.complete(true);
          return driver;
        };
    try (RelaxGuard guard = new RelaxGuard(slow, directory)) {
      CompletableFuture<CallResult> call = guard.perform(APPLY);
      begun.join();
      assertThat(new RelaxRecords(directory).tryLock(ERP)).isNull();
      driver.complete(DONE);
      call.join();
      try (RelaxRecords.Lock lock = new RelaxRecords(directory).tryLock(ERP)) {
        assertThat(lock).isNotNull();
      }
    }
  }

  @Test
  void theFirstHeartbeatListsARecordEvenIfItsTimeIsOver() throws IOException {
    new RelaxRecords(directory).write(ERP, entry(Instant.EPOCH));
    try (RelaxGuard guard = new RelaxGuard(task -> new CompletableFuture<>(), directory)) {
      assertThat(guard.relaxedLocally()).containsExactly(ERP);
    }
  }

  private static RelaxRecords.Entry entry(Instant until) {
    return new RelaxRecords.Entry(DC1, "root", "etcd is down", "", until);
  }
}
