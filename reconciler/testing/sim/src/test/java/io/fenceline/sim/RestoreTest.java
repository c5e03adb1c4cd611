package io.fenceline.sim;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.fenceline.engine.api.BackupLines;
import io.fenceline.engine.api.BadBackupException;
import io.fenceline.engine.api.ClusterStatus;
import io.fenceline.engine.api.RestoreOptions;
import io.fenceline.engine.api.RestoreReport;
import io.fenceline.model.command.Command;
import io.fenceline.model.command.DryRun;
import io.fenceline.model.plan.Generation;
import io.fenceline.model.plan.NodeName;
import io.fenceline.model.plan.Plan;
import io.fenceline.model.state.HistoryEntry.Event;
import io.fenceline.model.state.Ownership;
import io.fenceline.model.state.Phase;
import io.fenceline.sim.world.PlanTemplate;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Backups, restores and recoveries, on whole nodes. */
class RestoreTest extends AdoptedPlanFixture {
  @Test
  void aDebtAndAPauseComeBackAndBothHistoriesAreKeptInOrder() {
    leaveADebtAtDc1();
    submit(Command.Pause.UNTIL_RESUMED);
    List<String> backup = backup();
    List<String> before = historyLines();
    wipe();
    List<String> since = historyLines();
    assertThat(state().site(DC1).exposure().debt()).isNull();

    RestoreReport report = restore(backup, ORDER);

    assertThat(report.plans())
        .singleElement()
        .returns(DC2, RestoreReport.RestoredPlan::ownerInBackup)
        .returns(new Generation(2), RestoreReport.RestoredPlan::generation);
    assertThat(state().phase()).isEqualTo(Phase.FROZEN);
    assertThat(state().site(DC1).exposure().debt()).isNotNull();
    assertThat(state().automation().pause()).isNotNull();
    assertThat(since).isNotEmpty();
    assertThat(historyLines())
        .startsWith(concat(before, since))
        .last()
        .asString()
        .contains("RESTORED");
    assertThat(history().stream().map(entry -> entry.tick().value())).isSorted();
  }

  @Test
  void aSecondRunAndADryRunWriteNothing() {
    List<String> backup = backup();
    wipe();

    long writes = sim.writesExceptHeartbeats();
    RestoreReport dry = restore(backup, new RestoreOptions("admin", "", true, false));
    assertThat(sim.writesExceptHeartbeats()).isEqualTo(writes);
    assertThat(restore(backup, ORDER).historyRecords())
        .isPositive()
        .isEqualTo(dry.historyRecords());
    runSeconds(5);
    writes = sim.writesExceptHeartbeats();

    assertThat(restore(backup, ORDER).historyRecords()).isZero();
    assertThat(sim.writesExceptHeartbeats()).isEqualTo(writes);
  }

  @Test
  void aRestoreWhoseNodeDiesAfterAnyWriteIsFinishedByRunningItAgain() {
    int deaths = 0;
    for (int writes = 1; ; writes++, deaths++) {
      adopt();
      List<String> backup = backup();
      List<String> before = historyLines();
      wipe();
      List<String> since = historyLines();
      long fatal = sim.writesExceptHeartbeats() + writes;
      SimNode doomed = sim.simNode(new NodeName("dc2"));
      CompletableFuture<RestoreReport> first =
          doomed.node().orElseThrow().restore(() -> BackupLines.of(backup), ORDER);
      sim.timeline()
          .runUntil(() -> sim.writesExceptHeartbeats() >= fatal || first.isDone(), TIMEOUT);
      if (first.isDone()) {
        break;
      }
      doomed.kill();
      runSeconds(5);

      restore(backup, ORDER);

      assertThat(historyLines()).as("after %d writes", writes).startsWith(concat(before, since));
      assertThat(history()).filteredOn(entry -> entry.event() == Event.RESTORED).hasSize(1);
    }
    assertThat(deaths).isGreaterThan(5);
  }

  @Test
  void liveStatesAreFrozenOnlyByForceAndNoGenerationFalls() {
    List<String> old = backup();
    submit(Command.Failover.to(DC2).withPlanned(true));
    runSeconds(10);
    List<String> before = historyLines();

    RestoreReport refused = restore(old, ORDER);
    assertThat(refused.outcome()).isEqualTo(RestoreReport.Outcome.REFUSED);
    assertThat(refused.message()).contains("erp");
    assertThat(state().phase()).isEqualTo(Phase.ACTIVE);

    assertThat(restore(old, FORCED).historyRecords()).isZero();
    assertThat(state().ownership())
        .isEqualTo(new Ownership(Phase.FROZEN, new Generation(2), null, null));
    assertThat(historyLines()).startsWith(before.toArray(String[]::new));
  }

  @Test
  void withGitDownTheAcceptedCommitComesBackAndThePlanCanBeRecovered() {
    List<String> backup = backup();
    sim.repository().setReachable(false);
    wipe();
    assertThat(node().cluster().lostPlans())
        .extracting(ClusterStatus.LostPlan::plan)
        .containsExactly(PlanTemplate.PLAN);

    assertThat(restore(backup, ORDER).commitRestored()).isTrue();
    runSeconds(10);

    assertThat(node().cluster().source().accepted()).isEqualTo("c1");
    assertThat(node().cluster().lostPlans()).isEmpty();
    submit(Command.Recover.toRunningSite());
    runSeconds(10);
    assertThat(state().ownership())
        .isEqualTo(new Ownership(Phase.ACTIVE, new Generation(1001), DC1, DC1));
  }

  @Test
  void anOrphanComesBackFrozenAndARetiredNameRetired() {
    sim.repository().commit(List.of());
    runSeconds(10);
    List<String> orphaned = backup();
    wipe();
    restore(orphaned, ORDER);
    runSeconds(5);
    assertThat(state().phase()).isEqualTo(Phase.FROZEN);
    assertThat(state().sync().orphaned()).isTrue();

    adopt();
    sim.repository().commit(List.of(PlanTemplate.DEFAULT.with(List.of("retired=true")).plan()));
    runSeconds(10);
    sim.repository().commit(List.of());
    runSeconds(10);
    List<String> retired = backup();
    wipe();
    restore(retired, ORDER);
    runSeconds(5);
    assertThat(state().ownership())
        .isEqualTo(new Ownership(Phase.RETIRED, new Generation(1), null, null));
  }

  @Test
  void aDebtorThatGitHasDroppedComesBackWithItsDebt() {
    leaveADebtAtDc1();
    Plan plan = PlanTemplate.DEFAULT.with(List.of("sites=dc2")).plan();
    sim.repository().commit(List.of(plan));
    runSeconds(10);
    List<String> backup = backup();
    wipe();
    assertThat(state().sites()).containsOnlyKeys(DC2);

    restore(backup, ORDER);
    runSeconds(10);

    assertThat(state().site(DC1).exposure().debt()).isNotNull();
    assertThat(state().sync().held()).isNotEmpty();
  }

  @Test
  void aFileThatIsCutAlteredOrNewerIsRefusedByLineBeforeAnythingChanges() {
    List<String> good = backup();
    int last = good.size();
    wipe();
    long writes = sim.writesExceptHeartbeats();

    assertRefused(List.of(), "line 1: the file is empty");
    assertRefused(List.of("plans:"), "line 1: this is not a Fenceline backup");
    assertRefused(good.subList(0, last - 1), "line " + last + ": the file is cut short");
    assertRefused(edit(good, 3, line -> line.substring(0, 40)), "line 3: it is cut short");
    assertRefused(edit(good, 4, line -> line.replace("1", "2")), "line 4: its checksum");
    assertRefused(
        edit(good, 1, line -> line.replace("\"revision\":", "\"revision\":1")),
        "line " + last + ": the checksum does not match");
    assertRefused(
        edit(good, 1, line -> line.replace("\"format\":2", "\"format\":3")), "line 1: a newer");
    List<String> short1 = new ArrayList<>(good);
    short1.remove(last - 2);
    assertRefused(short1, "line " + (last - 1) + ": the trailer counts");
    assertRefused(List.of(concat(good, good)), "line " + (last + 1) + ": there is more");

    assertThat(sim.writesExceptHeartbeats()).isEqualTo(writes);
  }

  @Test
  void namingAStandbyWhileAnotherSiteRunsNeedsConsentAndADryRunSaysSo() {
    wipe();

    DryRun run =
        submit(Command.Recover.to(DC2).withDryRun(true).withAbove(new Generation(7000))).dryRun();
    assertThat(run.allowed()).isFalse();
    assertThat(run.steps().stream().map(DryRun.Step::text).collect(joining("\n")))
        .containsSubsequence(
            "dc1 is RUNNING",
            "dc2 is fenced",
            "generation 8000",
            "fence dc1/db",
            "shield dc2/edge");
    assertThat(run.dataAtRisk()).isEqualTo("whatever dc1 has accepted and dc2 lacks");
    assertThat(submit(Command.Recover.to(DC2)).refusals())
        .singleElement()
        .satisfies(refusal -> assertThat(refusal.next()).endsWith("--accept-data-loss"));
    assertThat(state().phase()).isEqualTo(Phase.FROZEN);

    submit(Command.Recover.to(DC2).withAcceptDataLoss(true).withAbove(new Generation(7000)));
    runSeconds(10);
    assertThat(state().ownership())
        .isEqualTo(new Ownership(Phase.ACTIVE, new Generation(8000), DC2, DC2));
  }

  @Test
  void anOwnerIsNotGuessedWhileASiteCannotBeReadOrTwoRun() {
    Command detect = Command.Recover.toRunningSite();
    wipe();

    sim.world().host(DC2).setPartitioned(true);
    runSeconds(5);
    assertThat(submit(detect).message()).contains("dc1 is running, but dc2 cannot be read");
    sim.world().host(DC2).setPartitioned(false);
    sim.world().at(PlanTemplate.PLAN, DC2).promoteByHand();
    runSeconds(10);

    assertThat(submit(detect).message()).contains("dc1 and dc2 are running at once");
    assertThat(state().phase()).isEqualTo(Phase.FROZEN);
  }

  private void assertRefused(List<String> file, String message) {
    assertThatThrownBy(() -> restore(file, FORCED))
        .cause()
        .isInstanceOf(BadBackupException.class)
        .hasMessageStartingWith(message);
  }

  private static List<String> edit(List<String> file, int line, UnaryOperator<String> change) {
    List<String> changed = new ArrayList<>(file);
    changed.set(line - 1, change.apply(file.get(line - 1)));
    return changed;
  }

  private static String[] concat(List<String> first, List<String> second) {
    return Stream.concat(first.stream(), second.stream()).toArray(String[]::new);
  }
}
