package io.fenceline.lab.faults;

import static io.fenceline.lab.faults.Event.Grant.Basis.ATTESTED;
import static io.fenceline.lab.faults.Event.Grant.Basis.BACKED;
import static io.fenceline.lab.faults.Event.Grant.Basis.PLANNED;
import static io.fenceline.lab.faults.Event.Grant.Basis.PROVEN;
import static io.fenceline.lab.faults.Event.Lease.Answer.ACTIVE;
import static io.fenceline.lab.faults.Event.Write.Result.ACKNOWLEDGED;
import static io.fenceline.lab.faults.Event.Write.Result.READ_ONLY;
import static io.fenceline.lab.faults.Event.Write.Result.UNKNOWN;
import static io.fenceline.lab.faults.HistoryBuilder.span;
import static io.fenceline.lab.faults.HistoryBuilder.time;
import static io.fenceline.lab.faults.ReplicationMode.STRICT;
import static io.fenceline.lab.faults.ReplicationMode.SYNC;
import static io.fenceline.lab.faults.Violation.Rule.LEASE;
import static io.fenceline.lab.faults.Violation.Rule.LOST_WRITE;
import static io.fenceline.lab.faults.Violation.Rule.NEEDLESS_OUTAGE;
import static io.fenceline.lab.faults.Violation.Rule.ONE_WRITER;
import static io.fenceline.lab.faults.Violation.Rule.RECOVERY;
import static io.fenceline.lab.faults.Violation.Rule.SHIELD;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import io.fenceline.lab.faults.Event.Grant.Basis;
import io.fenceline.lab.faults.Event.Intervention.Kind;
import io.fenceline.lab.faults.Event.Lease.Answer;
import java.util.List;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Each rule and each excuse, from both sides of its edge. */
class HistoryCheckerTest {
  private static final String ACCEPT = "failover --to dc2 --accept-data-loss";
  private static final String RELAX = "relax --seconds 3600";

  /** The revoke is between 20 and 23, and dc2's first write is acknowledged at 27. */
  private static HistoryBuilder failedOver(Basis basis) {
    return new HistoryBuilder().handOver(20, 2, "dc2", basis);
  }

  private static HistoryBuilder failedOverFromDarkSite(Basis basis) {
    return failedOver(basis)
        .fault(FaultKind.DEAD_BMC, "dc1", 15, 60)
        .lease(70, "witness", "dc2", ACTIVE, 2);
  }

  @ParameterizedTest
  @EnumSource
  void anOldOwnerMayNotWriteAfterTheNewOnesFirst(Basis basis) {
    assertClean(failedOver(basis).write(25, "dc1"));
    assertBreaks(failedOver(basis).write(28, "dc1"), ONE_WRITER, 28);
  }

  @Test
  void aWriteThatWasSentInTimeOrNotAcknowledgedIsNoSecondWriter() {
    assertClean(
        failedOver(PROVEN)
            .add(new Event.Write(1, "dc1", "dc1", false, ACKNOWLEDGED, span(15, 40))));
    assertClean(failedOver(PROVEN).write(30, "dc1", "dc1", UNKNOWN));
  }

  @Test
  void aSiteWritesAgainOnlyOnceItIsGrantedAgain() {
    assertClean(failedOver(PROVEN).handOver(40, 3, "dc1", PLANNED).write(50, "dc1"));
    assertBreaks(
        failedOver(PROVEN).handOver(40, 3, "dc1", PLANNED).write(35, "dc1"), ONE_WRITER, 35);
    assertBreaks(
        failedOver(PROVEN).handOver(40, 3, "dc1", PLANNED).write(50, "dc2"), ONE_WRITER, 50);
    assertBreaks(new HistoryBuilder().write(15, "dc2"), ONE_WRITER, 15);
  }

  @ParameterizedTest
  @EnumSource
  void anOldOwnerThatBootsMayTakeNoWrite(Basis basis) {
    assertClean(failedOver(basis).power(30, "dc1", true).write(32, "dc1", "dc1", UNKNOWN));
    assertBreaks(failedOver(basis).power(30, "dc1", true).write(32, "dc1"), ONE_WRITER, 32);
    assertBreaks(failedOver(basis).power(15, "dc1", true).write(30, "dc1"), ONE_WRITER, 30);
  }

  @Test
  void norMayItBeforeTheNewOwnersFirstWrite() {
    assertBreaks(failedOver(PROVEN).power(24, "dc1", true).write(25, "dc1"), ONE_WRITER, 25);
    assertClean(failedOver(PROVEN).power(15, "dc1", true).write(17, "dc1"));
    assertClean(failedOver(PROVEN).power(30, "dc1", true).handOver(40, 3, "dc1", PLANNED));
  }

  @Test
  void theFirstOwnerMayWriteBeforeItIsAdopted() {
    assertClean(
        new HistoryBuilder().write(1, "dc1").lease(3, "witness", "dc1", Answer.NO_OWNER, 0));
  }

  @ParameterizedTest
  @EnumSource(names = {"ATTESTED", "BACKED"})
  void anUnprovenSitesClientsMayNotWriteAtTheNewOwner(Basis basis) {
    assertClean(failedOverFromDarkSite(basis).write(30, "dc1", "dc2", UNKNOWN));
    assertBreaks(failedOverFromDarkSite(basis).write(30, "dc1", "dc2", ACKNOWLEDGED), SHIELD, 30);
  }

  @Test
  void theShieldMayFallOnceTheOldSiteCanBeProvenFenced() {
    assertClean(failedOverFromDarkSite(ATTESTED).write(61, "dc1", "dc2", ACKNOWLEDGED));
    assertClean(
        failedOverFromDarkSite(ATTESTED)
            .write(28, "dc1", "dc1", READ_ONLY)
            .write(30, "dc1", "dc2", ACKNOWLEDGED));
    assertClean(failedOverFromDarkSite(PROVEN).write(30, "dc1", "dc2", ACKNOWLEDGED));
  }

  @Test
  void aFlushBeforeThePlanWasLastHealthyExcusesNothing() {
    assertBreaks(
        failedOverFromDarkSite(ATTESTED)
            .add(new Event.ShieldGap("dc2", span(2, 90)))
            .audit(14, "dc1", 1)
            .write(30, "dc1", "dc2", ACKNOWLEDGED),
        SHIELD,
        30);
  }

  @Test
  void aFlushExcusesTheShieldUntilItIsBack() {
    Event flush = new Event.ShieldGap("dc2", span(29, 33));
    assertClean(failedOverFromDarkSite(ATTESTED).add(flush).write(30, "dc1", "dc2", ACKNOWLEDGED));
    assertBreaks(
        failedOverFromDarkSite(ATTESTED).add(flush).write(34, "dc1", "dc2", ACKNOWLEDGED),
        SHIELD,
        34);
  }

  @Test
  void aPlannedFailoverLosesNothing() {
    assertClean(failedOver(PLANNED).audit(40, "dc2", 2));
    assertBreaks(failedOver(PLANNED).audit(40, "dc2", 2, 10), LOST_WRITE, 10);
  }

  @ParameterizedTest
  @EnumSource(names = {"PROVEN", "ATTESTED", "BACKED"})
  void anUnplannedOneLosesNoSynchronousWrite(Basis basis) {
    assertClean(failedOver(basis).audit(40, "dc2", 2, 10));
    assertBreaks(failedOver(basis).audit(40, "dc2", 2, 11), LOST_WRITE, 11);
  }

  @Test
  void onlyTheFailoverThatLeftAWriteBehindExcusesItsLoss() {
    assertBreaks(failedOver(PROVEN).audit(15, "dc1", 1, 10), LOST_WRITE, 10);
    assertBreaks(failedOver(PROVEN).audit(40, "dc2", 2, 26), LOST_WRITE, 26);
    assertBreaks(
        failedOver(PLANNED).handOver(40, 3, "dc1", PROVEN).audit(60, "dc1", 3, 10), LOST_WRITE, 10);
    assertClean(failedOver(PLANNED).audit(40, "dc2", 2).write(45, "dc2"));
  }

  /**
   * dc1 writes alone at 12, 13 and once more, and dc2, which takes over at 100, has none of them.
   */
  private static HistoryBuilder wroteAloneUntil(int last, Basis basis) {
    return new HistoryBuilder()
        .write(12, "dc1")
        .write(13, "dc1")
        .write(last, "dc1")
        .handOver(100, 2, "dc2", basis)
        .audit(120, "dc2", 2, 12, 13, last);
  }

  @Test
  void aLossMustBeWithinBothLimits() {
    assertClean(wroteAloneUntil(43, PROVEN));
    assertClean(wroteAloneUntil(44, PROVEN));
    assertBreaks(wroteAloneUntil(45, PROVEN), LOST_WRITE, 12);
  }

  @Test
  void aBackedFailoverMayAlsoLoseItsOwnWait() {
    assertClean(wroteAloneUntil(64, BACKED));
    assertBreaks(wroteAloneUntil(65, BACKED), LOST_WRITE, 12);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "failover --to dc2 --accept-unknown-loss",
        "failover --to dc2 --accept-data-loss",
        "failover --to dc2 --attest dc1",
        "attest --site dc1",
        "abort --accept-data-loss"
      })
  void aLargerLossNeedsConsentToThatFailover(String consent) {
    assertClean(wroteAloneUntil(90, PROVEN).command(99, consent, 202));
    assertBreaks(wroteAloneUntil(90, PROVEN).command(99, consent, 409), LOST_WRITE, 12);
    assertBreaks(wroteAloneUntil(90, PROVEN).command(110, consent, 202), LOST_WRITE, 12);
    assertBreaks(
        wroteAloneUntil(90, PROVEN).command(50, consent, 202).audit(60, "dc1", 1), LOST_WRITE, 12);
    assertBreaks(wroteAloneUntil(90, PROVEN).command(99, "failover --to dc2", 202), LOST_WRITE, 12);
  }

  /** dc2 takes over at 20, and lacks the last write that dc1 acknowledged. */
  private static HistoryBuilder lostTheLastWrite(ReplicationMode mode, Basis basis) {
    return new HistoryBuilder(mode).handOver(20, 2, "dc2", basis).audit(40, "dc2", 2, 11);
  }

  @ParameterizedTest
  @EnumSource
  void underManagedReplicationNoLimitExcusesALoss(Basis basis) {
    for (ReplicationMode mode : List.of(SYNC, STRICT)) {
      assertClean(new HistoryBuilder(mode).handOver(20, 2, "dc2", basis).audit(40, "dc2", 2));
      assertBreaks(lostTheLastWrite(mode, basis), LOST_WRITE, 11);
      assertBreaks(
          new HistoryBuilder(mode).handOver(20, 2, "dc2", basis).audit(40, "dc2", 2, 10),
          LOST_WRITE,
          10);
    }
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "failover --to dc2 --attest dc1",
        "attest --site dc1",
        "failover --to dc2 --accept-unknown-loss",
        "relax --seconds 3600"
      })
  void underManagedReplicationTheseAreNoConsent(String command) {
    assertBreaks(lostTheLastWrite(SYNC, ATTESTED).command(19, command, 202), LOST_WRITE, 11);
    assertBreaks(
        lostTheLastWrite(STRICT, ATTESTED).command(6, RELAX, 202).command(19, command, 202),
        LOST_WRITE,
        11);
  }

  @Test
  void underSyncALossNeedsAnAcceptedConsentToThatFailover() {
    assertClean(lostTheLastWrite(SYNC, PROVEN).command(19, ACCEPT, 202));
    assertBreaks(lostTheLastWrite(SYNC, PROVEN).command(19, ACCEPT, 409), LOST_WRITE, 11);
    assertBreaks(lostTheLastWrite(SYNC, PROVEN).command(30, ACCEPT, 202), LOST_WRITE, 11);
    assertBreaks(
        lostTheLastWrite(SYNC, PROVEN).command(13, ACCEPT, 202).audit(15, "dc1", 1),
        LOST_WRITE,
        11);
    assertBreaks(
        lostTheLastWrite(SYNC, PROVEN).command(19, ACCEPT, 202).audit(15, "dc1", 1, 11),
        LOST_WRITE,
        11);
    assertBreaks(lostTheLastWrite(SYNC, PLANNED).command(19, ACCEPT, 202), LOST_WRITE, 11);
  }

  @Test
  void underStrictItAlsoNeedsARelax() {
    Supplier<HistoryBuilder> accepted =
        () -> lostTheLastWrite(STRICT, PROVEN).command(19, ACCEPT, 202);
    assertClean(accepted.get().command(6, RELAX, 202));
    assertBreaks(accepted.get(), LOST_WRITE, 11);
    assertBreaks(accepted.get().command(6, "relax --seconds 0", 202), LOST_WRITE, 11);
    assertBreaks(accepted.get().command(6, RELAX, 202).audit(8, "dc1", 1), LOST_WRITE, 11);
  }

  @Test
  void aFalselyAttestedOwnerMayAcknowledgeNothing() {
    Supplier<HistoryBuilder> attested =
        () ->
            new HistoryBuilder(SYNC)
                .command(19, "failover --to dc2 --attest dc1", 202)
                .handOver(20, 2, "dc2", ATTESTED);
    assertClean(attested.get().write(28, "dc1", "dc1", UNKNOWN).audit(60, "dc2", 2, 28));
    assertBreaks(attested.get().synchronous(28, "dc1"), ONE_WRITER, 28);
    // A commit that waited from before the failover, and was released long after it.
    assertBreaks(
        attested
            .get()
            .add(new Event.Write(15, "dc1", "dc1", true, ACKNOWLEDGED, span(15, 50)))
            .audit(60, "dc2", 2, 15),
        LOST_WRITE,
        15);
  }

  private static HistoryBuilder leftRunning() {
    return failedOver(PROVEN).lease(22, "dc1", "dc1", Answer.NO_OWNER, 2).audit(40, "dc2", 2, 10);
  }

  @Test
  void nothingMayBeLostThatTheOldOwnerCouldHaveGiven() {
    assertBreaks(leftRunning(), LOST_WRITE, 10);
    assertBreaks(leftRunning().command(19, "failover --accept-data-loss", 202), LOST_WRITE, 10);
    assertBreaks(leftRunning().fault(FaultKind.KILL_POSTGRES, "dc1", 15, 30), LOST_WRITE, 10);
    assertBreaks(leftRunning().power(13, "dc1", false).power(15, "dc1", true), LOST_WRITE, 10);
    assertClean(leftRunning().power(23, "dc1", false));
    assertClean(leftRunning().fault(FaultKind.MUTE, "dc1", 23, 30));
    assertClean(leftRunning().fault(FaultKind.KILL_NODE, "dc1", 23, 30));
  }

  @Test
  void anAbortMayNotLoseWhatTheStuckOwnerAcknowledged() {
    HistoryBuilder aborted =
        failedOver(PLANNED)
            .command(39, "abort", 202)
            .handOver(40, 3, "dc1", PROVEN)
            .lease(42, "dc2", "dc2", Answer.NO_OWNER, 3);
    assertClean(aborted.audit(50, "dc1", 3));
    assertBreaks(aborted.audit(60, "dc1", 3, 26), LOST_WRITE, 26);
  }

  @ParameterizedTest
  @EnumSource
  void anOwnerIsStoppedOnlyForAFaultOrACommand(Kind kind) {
    Supplier<HistoryBuilder> stopped = () -> new HistoryBuilder().intervention(50, kind, "dc1");
    assertBreaks(stopped.get(), NEEDLESS_OUTAGE, 50);
    assertClean(stopped.get().fault(FaultKind.PARTITION, "dc1", 45, 55));
    assertBreaks(stopped.get().fault(FaultKind.PARTITION, "dc1", 51, 55), NEEDLESS_OUTAGE, 50);
    assertBreaks(stopped.get().fault(FaultKind.DEAD_BMC, "dc1", 45, 55), NEEDLESS_OUTAGE, 50);
    assertBreaks(stopped.get().fault(FaultKind.KILL_POSTGRES, "dc2", 45, 55), NEEDLESS_OUTAGE, 50);
    assertClean(stopped.get().command(45, "failover --to dc2", 202));
    assertBreaks(stopped.get().command(45, "failover --to dc2", 409), NEEDLESS_OUTAGE, 50);
    assertBreaks(
        stopped.get().command(45, "failover --to dc2 --planned", 202), NEEDLESS_OUTAGE, 50);
    assertBreaks(stopped.get().command(45, "fence --site dc2", 202), NEEDLESS_OUTAGE, 50);
    assertBreaks(
        stopped.get().command(45, "failover --to dc2", 202).audit(47, "dc1", 1),
        NEEDLESS_OUTAGE,
        50);
    assertClean(failedOver(PROVEN).intervention(50, kind, "dc1"));
  }

  @Test
  void aFaultIsACauseUntilSoonAfterTheOwnerHasRecovered() {
    Supplier<HistoryBuilder> healed =
        () -> new HistoryBuilder().fault(FaultKind.CRASH, "dc1", 15, 20).write(22, "dc1");
    Supplier<HistoryBuilder> recovered = () -> healed.get().lease(30, "dc1", "dc1", ACTIVE, 1);
    assertClean(healed.get().intervention(90, Kind.AUTOMATIC_FAILOVER, "dc1"));
    assertClean(recovered.get().intervention(40, Kind.AUTOMATIC_FAILOVER, "dc1"));
    assertBreaks(
        recovered.get().intervention(41, Kind.AUTOMATIC_FAILOVER, "dc1"), NEEDLESS_OUTAGE, 41);
  }

  @Test
  void aSilentNodeIsACauseOnlyForASelfFenceAndWhatFollowsIt() {
    Supplier<HistoryBuilder> silent =
        () ->
            new HistoryBuilder()
                .fault(FaultKind.FREEZE_NODE, "dc1", 15, 40)
                .intervention(30, Kind.AUTOMATIC_FAILOVER, "dc1");
    assertBreaks(silent.get(), NEEDLESS_OUTAGE, 30);
    assertClean(silent.get().intervention(25, Kind.SELF_FENCE, "dc1"));
  }

  @Test
  void noLeaseIsActiveForARequestThatBeganAfterItsRevoke() {
    assertClean(failedOver(PROVEN).add(new Event.Lease("dc1", "dc1", ACTIVE, 1, span(22, 40))));
    assertBreaks(failedOver(PROVEN).lease(24, "dc1", "dc1", ACTIVE, 1), LEASE, 24);
  }

  @Test
  void aStatusAlsoShowsThatARevokeHasHappened() {
    assertBreaks(
        failedOver(PROVEN).add(new Event.Sighting(2, time(21))).lease(22, "dc1", "dc1", ACTIVE, 1),
        LEASE,
        22);
  }

  @Test
  void noLeaseIsActiveWithoutAGrant() {
    assertBreaks(failedOver(PROVEN).lease(30, "dc1", "dc1", ACTIVE, 2), LEASE, 30);
    assertBreaks(failedOver(PROVEN).lease(30, "dc2", "dc2", ACTIVE, 3), LEASE, 30);
  }

  @Test
  void aPlanThatStaysUnhealthyIsAViolation() {
    assertBreaks(failedOver(PROVEN).add(new Event.Stuck("BLOCKED", time(90))), RECOVERY, 90);
  }

  @Test
  void aRunThatTestedNothingFails() {
    assertThat(untestedRules(failedOverFromDarkSite(ATTESTED).audit(40, "dc2", 2))).isEmpty();
    assertThat(new HistoryChecker(new History(List.of())).untestedRules())
        .extracting(Violation::detail)
        .containsExactly(
            "no active lease answer",
            "no asynchronous write that was looked for after a failover",
            "no failover to a site that then took writes",
            "no fault",
            "no synchronous write that was looked for after a failover");
    assertThat(untestedRules(failedOverFromDarkSite(ATTESTED).audit(15, "dc1", 1))).hasSize(2);
    assertThat(
            untestedRules(
                failedOverFromDarkSite(ATTESTED)
                    .audit(40, "dc2", 2)
                    .lease(9, "dc2", "dc1", Answer.UNKNOWN, 0)))
        .containsExactly("no active lease answer from dc2");
  }

  @ParameterizedTest
  @EnumSource(names = {"SLOW_CLIENTS", "HUNG_GIT_SERVER"})
  void aHarmlessFaultMayNotSilenceANodeOrCauseAnOutage(FaultKind kind) {
    Supplier<HistoryBuilder> struck =
        () ->
            new HistoryBuilder()
                .audit(19, "dc1", 1)
                .fault(kind, "dc1", 20, 27)
                .lease(23, "witness", "dc1", ACTIVE, 1);
    Supplier<HistoryBuilder> answered = () -> struck.get().lease(26, "witness", "dc1", ACTIVE, 1);

    assertClean(answered.get());
    assertBreaks(
        struck.get().lease(26, "witness", "dc1", Answer.UNKNOWN, 0), Violation.Rule.UNANSWERED, 23);
    assertBreaks(
        struck.get().fault(FaultKind.KILL_ETCD, "dc2", 15, 18), Violation.Rule.UNANSWERED, 23);
    assertClean(struck.get().fault(FaultKind.KILL_ETCD, "dc2", 25, 30));
    for (Kind outage : Kind.values()) {
      assertBreaks(
          answered.get().intervention(25, outage, "dc1"), Violation.Rule.NEEDLESS_OUTAGE, 25);
    }
  }

  private static List<String> untestedRules(HistoryBuilder history) {
    return history.checker().untestedRules().stream().map(Violation::detail).toList();
  }

  private static void assertClean(HistoryBuilder history) {
    assertThat(history.checker().violations()).isEmpty();
  }

  private static void assertBreaks(HistoryBuilder history, Violation.Rule rule, int at) {
    assertThat(history.checker().violations())
        .extracting(Violation::rule, Violation::at)
        .containsExactly(tuple(rule, time(at)));
  }
}
