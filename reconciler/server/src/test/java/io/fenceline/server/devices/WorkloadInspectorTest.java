package io.fenceline.server.devices;

import static org.assertj.core.api.Assertions.assertThat;

import io.fenceline.driver.Call;
import io.fenceline.driver.Deadline;
import io.fenceline.driver.DeviceException;
import io.fenceline.driver.Host;
import io.fenceline.driver.Inspection;
import io.fenceline.driver.Outcome;
import io.fenceline.driver.Reading;
import io.fenceline.driver.Replication;
import io.fenceline.driver.Settings;
import io.fenceline.driver.Upstream;
import io.fenceline.driver.WorkloadProblem;
import io.fenceline.engine.port.WorkloadDiagnosis;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Function;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class WorkloadInspectorTest {
  private static final WorkloadProblem PROBLEM =
      new WorkloadProblem(WorkloadProblem.Kind.CANNOT_STREAM, "hunter2 was\nrefused", "change it");

  @Test
  void theAnswerIsBoundedAndHoldsNoSecret() {
    WorkloadDiagnosis found =
        inspect(Duration.ofMinutes(1), call -> Collections.nCopies(10, PROBLEM));

    assertThat(found.problems())
        .hasSize(WorkloadInspector.MAX_PROBLEMS)
        .allMatch(one -> one.problem().cause().equals("*** was refused"));
    assertThat(found.settings()).isEqualTo(Map.of("login", "***"));
    assertThat(found.unfinished()).startsWith("9 more");
  }

  @Test
  void onePeerCannotUseUpTheTimeOfTheOthers() {
    WorkloadDiagnosis found =
        inspect(
            Duration.ofMinutes(1),
            call -> {
              assertThat(call.deadline().remaining()).isLessThan(Duration.ofSeconds(8));
              return List.of(PROBLEM);
            });

    assertThat(found.problems())
        .extracting(WorkloadDiagnosis.Found::peer)
        .containsExactly(null, "dc2", "dc3");
    assertThat(found.unfinished()).isNull();
  }

  @Test
  void aPeerThatWasCutShortIsNotBlamed() {
    WorkloadDiagnosis found =
        inspect(
            Duration.ofMillis(500),
            call -> {
              while (!call.deadline().expired()) {
                LockSupport.parkNanos(call.deadline().remaining().toNanos());
              }
              return List.of(PROBLEM);
            });

    assertThat(found.problems()).noneMatch(one -> one.peer() != null);
    assertThat(found.unfinished()).contains("in time");
  }

  @Test
  void whatWasFoundBeforeAnErrorIsKept() {
    WorkloadDiagnosis found =
        inspect(
            Duration.ofMinutes(1),
            call -> {
              throw new DeviceException(
                  Objects.requireNonNull(call.upstream()).site() + " hunter2");
            });

    assertThat(found.problems()).hasSize(1);
    assertThat(found.unfinished()).isEqualTo("dc2 ***");
  }

  private static WorkloadDiagnosis inspect(
      Duration time, Function<Call, List<WorkloadProblem>> peer) {
    SecretRedactor host =
        new SecretRedactor(
            new Host() {
              @Override
              public String secret(String name) {
                return "hunter2";
              }

              @Override
              public Path program(String name) {
                return Path.of(name);
              }
            });
    WorkloadInspector inspector = new WorkloadInspector();
    inspector.inspect(
        new Workload(host, peer),
        new Call("erp", "dc1", "db", 1, Deadline.after(time), null, null),
        Stream.of("dc2", "dc3").map(site -> new Upstream(site, new Settings(Map.of()))).toList(),
        host);
    return inspector.result();
  }

  private record Workload(Host host, Function<Call, List<WorkloadProblem>> peer)
      implements Replication {
    @Override
    public Inspection inspect(Call call) {
      return new Inspection(List.of(PROBLEM), Map.of("login", host.secret("password")));
    }

    @Override
    public List<WorkloadProblem> inspectPeer(Call call) {
      return peer.apply(call);
    }

    @Override
    public Reading check(Call call) {
      throw new UnsupportedOperationException();
    }

    @Override
    public Optional<String> position(Call call) {
      throw new UnsupportedOperationException();
    }

    @Override
    public OptionalLong progress(Call call) {
      throw new UnsupportedOperationException();
    }

    @Override
    public Outcome reach(Call call, String position) {
      throw new UnsupportedOperationException();
    }
  }
}
