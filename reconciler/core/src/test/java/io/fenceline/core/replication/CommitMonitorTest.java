package io.fenceline.core.replication;

import static io.fenceline.core.Fixture.DC2;
import static org.assertj.core.api.Assertions.assertThat;

import io.fenceline.core.Fixture;
import io.fenceline.driver.CommitState;
import io.fenceline.model.plan.Plan;
import io.fenceline.model.plan.ReplicationPolicy;
import io.fenceline.model.plan.SiteName;
import io.fenceline.model.state.CommitReport;
import io.fenceline.model.state.PlanState;
import io.fenceline.model.state.ReplicationState;
import java.time.Duration;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;

/** dc1 is the primary, and gives up a standby after two seconds. */
class CommitMonitorTest {
  private static final Set<SiteName> NOBODY = Set.of();
  private static final Set<SiteName> STANDBY = Set.of(DC2);

  private final CommitMonitor monitor = new CommitMonitor();
  private PlanState state = inSyncMode();

  /** The setting that the database shows; null is the operator's. */
  private @Nullable Set<String> setting;

  @Test
  void aSettingThatOnlyShowsInAReadingIsNotTrusted() {
    require(STANDBY);
    setting = Set.of("dc2");

    assertThat(monitor.mustApply(state, reading(10, 10L))).isTrue();
    assertThat(report(0, 10, 10L).holdingAll()).isEmpty();

    apply("dc2");

    assertThat(monitor.mustApply(state, reading(10, 10L))).isFalse();
    assertThat(report(100, 10, 10L).holdingAll()).containsExactly(DC2);
  }

  @Test
  void aStandbyHoldsEverythingOnceItHasWhatWasWrittenBeforeCommitsWaitedForIt() {
    require(STANDBY);
    apply("dc2");

    assertThat(report(0, 20, 10L).holdingAll()).isEmpty();
    assertThat(report(100, 30, 19L).holdingAll()).isEmpty();
    assertThat(report(200, 40, 20L).holdingAll()).containsExactly(DC2);
  }

  @Test
  void aNewVersionMustBeAppliedAndConfirmedAgain() {
    join();
    require(STANDBY);

    assertThat(monitor.mustApply(state, reading(20, 10L))).isTrue();
    assertThat(report(100, 20, 10L).holdingAll()).isEmpty();

    apply("dc2");

    assertThat(report(200, 20, 15L).holdingAll()).isEmpty();
    CommitReport confirmed = report(300, 20, 20L);
    assertThat(confirmed.holdingAll()).containsExactly(DC2);
    assertThat(confirmed.version()).isEqualTo(state.replication().version());
  }

  @Test
  void aStandbyThatCommitsDoNotWaitForOnlyKeepsUp() {
    require(NOBODY);
    apply();

    CommitReport report = report(0, 10, 10L);

    assertThat(report.keepingUp()).containsExactly(DC2);
    assertThat(report.holdingAll()).isEmpty();
  }

  @Test
  void aStandbyIsGivenUpAfterTheLimitAndMustCatchUpToReturn() {
    join();
    report(1_000, 20, 10L);

    CommitReport early = report(2_999, 30, 10L);
    assertThat(early.keepingUp()).containsExactly(DC2);
    assertThat(early.blocked()).isFalse();

    CommitReport late = report(3_000, 40, 10L);
    assertThat(late.keepingUp()).isEmpty();
    assertThat(late.blocked()).isTrue();

    assertThat(report(3_100, 50, 39L).keepingUp()).isEmpty();
    assertThat(report(3_200, 60, 50L).keepingUp()).containsExactly(DC2);
  }

  @Test
  void aStandbyThatHasDisconnectedIsGivenUpEvenIfNothingIsWritten() {
    join();

    assertThat(report(1_000, 10, null).keepingUp()).containsExactly(DC2);
    assertThat(report(3_000, 10, null).keepingUp()).isEmpty();
  }

  @Test
  void aStandbyThatIsSlowOrHasNothingToConfirmIsKept() {
    join();

    assertThat(report(10_000, 10, 10L).keepingUp()).containsExactly(DC2);
    for (int round = 2; round < 6; round++) {
      CommitReport report = report(round * 10_000L, round * 100L, 10L + round);
      assertThat(report.keepingUp()).containsExactly(DC2);
      assertThat(report.blocked()).isFalse();
    }
  }

  @Test
  void theTimeInWhichThePrimaryCouldNotBeReadIsNoStall() {
    join();
    report(1_000, 20, 10L);

    assertThat(monitor.unread(state, "no answer").running()).isFalse();
    assertThat(report(9_000, 20, 10L).keepingUp()).containsExactly(DC2);
    assertThat(report(11_000, 20, 10L).keepingUp()).isEmpty();
  }

  @Test
  void aMemberIsSuspectFromAChangeByHandUntilItHasCaughtUp() {
    join();
    setting = null;

    assertThat(monitor.mustApply(state, reading(20, 10L))).isTrue();
    apply("dc2");

    assertThat(monitor.unread(state, "no answer").lacking()).containsExactly(DC2);
    assertThat(report(100, 20, 15L).lacking()).containsExactly(DC2);
    assertThat(report(200, 20, 20L).lacking()).isEmpty();
  }

  @Test
  void aMemberWhosePositionFallsLacksWrites() {
    join();
    report(100, 30, 30L);

    CommitReport report = report(200, 30, 20L);

    assertThat(report.lacking()).containsExactly(DC2);
    assertThat(report.holdingAll()).isEmpty();
  }

  @Test
  void aPrimaryWhoseLogShrinksIsConfirmedAgain() {
    join();

    assertThat(report(100, 5, 5L).holdingAll()).isEmpty();
    assertThat(monitor.mustApply(state, reading(5, 5L))).isTrue();

    apply("dc2");

    assertThat(report(200, 5, 5L).holdingAll()).containsExactly(DC2);
  }

  @Test
  void theOperatorsSettingIsPutBackAndThenLeftAlone() {
    join();
    require(null);

    assertThat(monitor.mustApply(state, reading(10, 10L))).isTrue();
    setting = null;
    assertThat(monitor.mustApply(state, reading(10, 10L))).isFalse();
  }

  @Test
  void nothingIsAppliedToAPlanThatIsOnlyObserved() {
    join();
    require(null);
    state = state.withPlan(state.plan().withEnforcement(Plan.Enforcement.OBSERVE));

    assertThat(monitor.mustApply(state, reading(10, 10L))).isFalse();
  }

  private static PlanState inSyncMode() {
    PlanState active = Fixture.active();
    ReplicationPolicy sync =
        new ReplicationPolicy(ReplicationPolicy.Mode.SYNC, 1, Duration.ofSeconds(2));
    return active.withPlan(active.plan().withReplication(sync));
  }

  /** Brings dc2 into the set, at position 10 and time 0. */
  private void join() {
    require(STANDBY);
    apply("dc2");
    assertThat(report(0, 10, 10L).holdingAll()).containsExactly(DC2);
    state = state.withReplication(state.replication().withInSync(STANDBY));
  }

  /** Stores a new version, with an empty set. */
  private void require(@Nullable Set<SiteName> required) {
    ReplicationState before = state.replication();
    state = state.withReplication(before.restarted(required, before.version().next()));
  }

  private void apply(String... sites) {
    setting = Set.of(sites);
    monitor.applied(state.replication().version());
  }

  private CommitReport report(long millis, long written, @Nullable Long confirmed) {
    return monitor.report(state, reading(written, confirmed), Duration.ofMillis(millis), null);
  }

  private CommitState reading(long written, @Nullable Long confirmed) {
    int needed = setting == null ? 0 : setting.size();
    return new CommitState(
        written,
        needed == 0 ? Long.valueOf(written) : confirmed,
        confirmed == null ? Map.of() : Map.of("dc2", confirmed),
        setting,
        needed,
        confirmed == null ? 0 : needed);
  }
}
