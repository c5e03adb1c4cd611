package io.fenceline.conformance;

import static org.assertj.core.api.Assertions.assertThat;

import io.fenceline.driver.Ability;
import io.fenceline.driver.Call;
import io.fenceline.driver.CommitState;
import io.fenceline.driver.Fence;
import io.fenceline.driver.Outcome;
import io.fenceline.driver.ReplicationGroup;
import io.fenceline.driver.SynchronousCommit;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Checks a driver with the ability {@link Ability#SYNCHRONOUS_COMMIT}. One server is enough,
 * because the site that its commits are told to wait for does not exist.
 */
final class SynchronousCommitChecks {
  private static final Set<String> ABSENT = Set.of("absent");

  private final DriverUnderTest subject;
  private final DriverConformance rig;
  private final CheckSession session;
  private final BehaviourChecks behaviour;

  SynchronousCommitChecks(DriverUnderTest subject, CheckSession session) {
    this.subject = subject;
    this.rig = subject.rig;
    this.session = session;
    this.behaviour = new BehaviourChecks(subject, session);
  }

  void commitsWaitUntilAFence() throws Exception {
    behaviour.applyAtNewGeneration(DeviceChange.UNFENCE);
    assertThat(read().waitsFor()).as("waitsFor before any setting was applied").isNull();
    long before = read().written();
    requireDone("applyRequired", apply(ABSENT));
    CommitState waiting = read();
    assertThat(waiting.waitsFor()).as("waitsFor after applyRequired").isEqualTo(ABSENT);
    assertThat(waiting.written()).as("written after applyRequired").isGreaterThan(before);
    assertThat(waiting.released()).as("released, with no standby connected").isNull();

    requireDone("unfence", unfence(Set.of()));
    assertThat(read().waitsFor())
        .as("waitsFor after the unfence of a running primary")
        .isEqualTo(ABSENT);

    behaviour.applyAtNewGeneration(DeviceChange.FENCE);
    assertThat(apply(Set.of()).kind())
        .as("applyRequired after a fence")
        .isNotEqualTo(Outcome.Kind.DONE);

    subject.nextGeneration();
    Set<String> another = Set.of("another");
    requireDone("unfence", unfence(another));
    assertThat(read().waitsFor()).as("waitsFor after a promotion").isEqualTo(another);

    requireDone("applyRequired", apply(null));
    assertThat(read().waitsFor()).as("waitsFor with the operator's setting back").isNull();
  }

  private static void requireDone(String method, Outcome outcome) {
    assertThat(outcome.kind()).as("%s gave %s", method, outcome).isEqualTo(Outcome.Kind.DONE);
  }

  private Outcome apply(@Nullable Set<String> required) throws Exception {
    Outcome[] last = {Outcome.inProgress("not called yet")};
    ConformancePolling.until(
        rig.patience(),
        () -> {
          last[0] =
              session.call(
                  "applyRequired",
                  rig.patience(),
                  (d, c) -> ((SynchronousCommit) d).applyRequired(requiring(required, c)),
                  Outcome::failed);
          return last[0].kind() != Outcome.Kind.IN_PROGRESS;
        });
    return last[0];
  }

  private Outcome unfence(Set<String> required) throws InterruptedException {
    return session.call(
        "unfence",
        rig.patience(),
        (d, c) -> ((Fence) d).unfence(requiring(required, c)),
        Outcome::failed);
  }

  private CommitState read() throws InterruptedException {
    return session.call(
        "readCommits",
        rig.patience(),
        (d, c) -> ((SynchronousCommit) d).readCommits(requiring(ABSENT, c)),
        why -> {
          throw new AssertionError("readCommits failed: " + why);
        });
  }

  private static Call requiring(@Nullable Set<String> required, Call call) {
    return new Call(
        call.plan(),
        call.site(),
        call.target(),
        call.generation(),
        call.deadline(),
        null,
        null,
        new ReplicationGroup(List.of(), required, false));
  }
}
