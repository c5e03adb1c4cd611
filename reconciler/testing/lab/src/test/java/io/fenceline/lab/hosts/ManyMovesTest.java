package io.fenceline.lab.hosts;

import java.time.Duration;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Planned failovers in a row under pgbench. The system property {@code moves} sets how many. */
@Tag("long")
class ManyMovesTest extends HostsTestBase {
  private static final int MOVES = Integer.getInteger("moves", 100);

  @Test
  void noMoveFailsLosesAWriteOrLeavesAGapAndTheUnitsStayInCharge() {
    lab.startPgbench(200);
    DatabaseHost owner = dc1;
    for (int move = 1; move <= MOVES; move++) {
      owner = lab.otherThan(owner);
      long began = System.nanoTime();
      moveTo(owner);
      Duration pause = local.longestPauseSince(began);
      System.out.printf(
          "move %d to %s: writes paused for %d ms%n", move, owner.name(), pause.toMillis());
    }
    lab.sites().forEach(HostsTestBase::assertNeverCrashed);
    assertArchiveIsComplete(owner);
    lab.sites().forEach(this::assertSystemctlRestarts);
    lab.awaitReady(owner);
    assertOnlyWriter(owner);
    System.out.printf(
        "%d moves, %d checked writes, and %s transactions of pgbench%n",
        MOVES, local.acknowledged().size(), owner.query("select count(*) from pgbench_history"));
  }
}
