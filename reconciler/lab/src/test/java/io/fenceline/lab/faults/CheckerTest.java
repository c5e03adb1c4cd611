package io.fenceline.lab.faults;

import static io.fenceline.lab.faults.Event.Grant.Basis.ATTESTED;
import static io.fenceline.lab.faults.Event.Grant.Basis.BACKED;
import static io.fenceline.lab.faults.Event.Grant.Basis.PLANNED;
import static io.fenceline.lab.faults.Event.Grant.Basis.PROVEN;
import static io.fenceline.lab.faults.Event.Lease.Answer.ACTIVE;
import static io.fenceline.lab.faults.Event.Write.Result.ACKNOWLEDGED;
import static io.fenceline.lab.faults.Event.Write.Result.READ_ONLY;
import static io.fenceline.lab.faults.Event.Write.Result.UNKNOWN;
import static io.fenceline.lab.faults.Sketch.span;
import static io.fenceline.lab.faults.Sketch.time;
import static io.fenceline.lab.faults.Violation.Rule.LEASE;
import static io.fenceline.lab.faults.Violation.Rule.LOST_WRITE;
import static io.fenceline.lab.faults.Violation.Rule.ONE_WRITER;
import static io.fenceline.lab.faults.Violation.Rule.RECOVERY;
import static io.fenceline.lab.faults.Violation.Rule.SHIELD;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import io.fenceline.lab.faults.Event.Grant.Basis;
import io.fenceline.lab.faults.Event.Lease.Answer;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Each rule and each excuse, from both sides of its edge. */
class CheckerTest {
  /** The revoke is between 20 and 23, and dc2's first write is acknowledged at 27. */
  private static Sketch failedOver(Basis basis) {
    return new Sketch().handOver(20, 2, "dc2", basis);
  }

  private static Sketch passedInTheDark(Basis basis) {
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
    assertBreaks(new Sketch().write(15, "dc2"), ONE_WRITER, 15);
  }

  @Test
  void aHostThatBootsAsAPrimaryIsExcusedUntilItIsFenced() {
    assertClean(failedOver(PROVEN).power(30, "dc1", true).write(32, "dc1"));
    assertBreaks(failedOver(PROVEN).power(30, "dc1", true).write(28, "dc1"), ONE_WRITER, 28);
    assertBreaks(failedOver(PROVEN).power(30, "dc2", true).write(32, "dc1"), ONE_WRITER, 32);
    assertBreaks(
        failedOver(PROVEN)
            .power(30, "dc1", true)
            .write(32, "dc1", "dc1", READ_ONLY)
            .write(35, "dc1"),
        ONE_WRITER,
        35);
    assertBreaks(
        failedOver(PROVEN).power(30, "dc1", true).power(33, "dc1", false).write(35, "dc1"),
        ONE_WRITER,
        35);
  }

  @Test
  void aStandbyMayNotBootAsAPrimary() {
    assertBreaks(failedOver(PLANNED).power(30, "dc1", true).write(32, "dc1"), ONE_WRITER, 32);
    assertBreaks(
        failedOver(PROVEN)
            .write(28, "dc1", "dc1", READ_ONLY)
            .power(30, "dc1", true)
            .write(32, "dc1"),
        ONE_WRITER,
        32);
  }

  @Test
  void theFirstOwnerMayWriteBeforeItIsAdopted() {
    assertClean(new Sketch().write(1, "dc1").lease(3, "witness", "dc1", Answer.NO_OWNER, 0));
  }

  @Test
  void aBootBeforeTheRevokeExcusesNothingWhereThereWasProof() {
    assertBreaks(failedOver(PROVEN).power(15, "dc1", true).write(30, "dc1"), ONE_WRITER, 30);
  }

  @Test
  void aBootBeforeTheRevokeIsExcusedAfterAnAttestation() {
    assertClean(
        failedOver(ATTESTED)
            .add(new Event.Attestation("dc1", time(14)))
            .power(15, "dc1", true)
            .write(30, "dc1"));
    assertBreaks(
        failedOver(ATTESTED)
            .add(new Event.Attestation("dc1", time(16)))
            .power(15, "dc1", true)
            .write(30, "dc1"),
        ONE_WRITER,
        30);
  }

  @Test
  void aBootBeforeABackedRevokeIsExcusedUnlessItsNodeReachedTheStore() {
    assertClean(failedOver(BACKED).power(15, "dc1", true).write(30, "dc1"));
    assertBreaks(
        failedOver(BACKED)
            .power(15, "dc1", true)
            .lease(17, "dc1", "dc1", ACTIVE, 1)
            .write(30, "dc1"),
        ONE_WRITER,
        30);
  }

  @ParameterizedTest
  @EnumSource(names = {"ATTESTED", "BACKED"})
  void anUnprovenSitesClientsMayNotWriteAtTheNewOwner(Basis basis) {
    assertClean(passedInTheDark(basis).write(30, "dc1", "dc2", UNKNOWN));
    assertBreaks(passedInTheDark(basis).write(30, "dc1", "dc2", ACKNOWLEDGED), SHIELD, 30);
  }

  @Test
  void theShieldMayFallOnceTheOldSiteCanBeProvenFenced() {
    assertClean(passedInTheDark(ATTESTED).write(61, "dc1", "dc2", ACKNOWLEDGED));
    assertClean(
        passedInTheDark(ATTESTED)
            .write(28, "dc1", "dc1", READ_ONLY)
            .write(30, "dc1", "dc2", ACKNOWLEDGED));
    assertClean(passedInTheDark(PROVEN).write(30, "dc1", "dc2", ACKNOWLEDGED));
  }

  @Test
  void anOldPrimaryThatFencelinePowersOnIsKeptOutWhileItTakesWrites() {
    assertBreaks(released().write(33, "dc1", "dc2", ACKNOWLEDGED), SHIELD, 33);
    assertClean(released().write(33, "dc1", "dc2", UNKNOWN));
    assertClean(released().write(28, "dc1", "dc2", ACKNOWLEDGED));
    assertClean(released().write(38, "dc1", "dc2", ACKNOWLEDGED));
  }

  private static Sketch released() {
    return failedOver(PROVEN)
        .add(new Event.Release("dc1", time(30)))
        .power(31, "dc1", true)
        .write(36, "dc1")
        .lease(50, "witness", "dc2", ACTIVE, 2);
  }

  @Test
  void aFlushBeforeThePlanWasLastHealthyExcusesNothing() {
    assertBreaks(
        passedInTheDark(ATTESTED)
            .add(new Event.ShieldGap("dc2", span(2, 90)))
            .audit(14, "dc1", 1)
            .write(30, "dc1", "dc2", ACKNOWLEDGED),
        SHIELD,
        30);
  }

  @Test
  void aFlushExcusesTheShieldUntilItIsBack() {
    Event flush = new Event.ShieldGap("dc2", span(29, 33));
    assertClean(passedInTheDark(ATTESTED).add(flush).write(30, "dc1", "dc2", ACKNOWLEDGED));
    assertBreaks(
        passedInTheDark(ATTESTED).add(flush).write(34, "dc1", "dc2", ACKNOWLEDGED), SHIELD, 34);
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
    assertThat(vacuities(passedInTheDark(ATTESTED).audit(40, "dc2", 2))).isEmpty();
    assertThat(new Checker(new History(List.of())).vacuities())
        .extracting(Violation::detail)
        .containsExactly(
            "no active lease answer",
            "no asynchronous write that was looked for after a failover",
            "no failover to a site that then took writes",
            "no fault",
            "no synchronous write that was looked for after a failover");
    assertThat(vacuities(passedInTheDark(ATTESTED).audit(15, "dc1", 1))).hasSize(2);
    assertThat(
            vacuities(
                passedInTheDark(ATTESTED)
                    .audit(40, "dc2", 2)
                    .lease(9, "dc2", "dc1", Answer.UNKNOWN, 0)))
        .containsExactly("no active lease answer from dc2");
  }

  private static List<String> vacuities(Sketch sketch) {
    return sketch.checker().vacuities().stream().map(Violation::detail).toList();
  }

  private static void assertClean(Sketch sketch) {
    assertThat(sketch.checker().violations()).isEmpty();
  }

  private static void assertBreaks(Sketch sketch, Violation.Rule rule, int at) {
    assertThat(sketch.checker().violations())
        .extracting(Violation::rule, Violation::at)
        .containsExactly(tuple(rule, time(at)));
  }
}
