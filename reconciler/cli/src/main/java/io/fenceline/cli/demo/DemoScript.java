package io.fenceline.cli.demo;

import static io.fenceline.cli.demo.DemoEnvironment.PLAN;

import io.fenceline.api.ApiClient;
import io.fenceline.api.ApiPath;
import io.fenceline.api.ApiResponse;
import io.fenceline.cli.view.Exit;
import io.fenceline.core.status.PlanStatus;
import io.fenceline.driver.FenceState;
import io.fenceline.model.plan.SiteName;
import io.fenceline.model.state.Phase;
import io.fenceline.standins.site.LoggedWrite;
import io.fenceline.standins.site.StandInSite;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;

/** A move, a blackout, and the return of the site that was given up. */
record DemoScript(DemoEnvironment demo, Narrator narrator, ApiClient api) {
  /** dc1, then dc2, then dc1 again. */
  static final int OWNERS = 3;

  private static final int ENOUGH_WRITES = 10;

  void run() throws IOException {
    adoption();
    move();
    blackout();
    attestation();
    comeback();
    fence();
  }

  private void adoption() {
    narrator.chapter(
        "A plan in Git",
        """
        Two sites, dc1 and dc2, each run a simulated database and a simulated BMC.
        A client keeps sending writes to both. Fenceline reads the plan from Git and makes
        dc1 the primary, so only dc1 accepts them.
        """);
    awaitWriter(demo.dc1());
    awaitStatus("dc2 to be ready", PlanStatus::canFailOver);
    narrator.runCommand(Exit.DONE, "status", PLAN);
  }

  private void move() throws IOException {
    String line = "move: {to: dc2, from_generation: 1}";
    narrator.chapter(
        "A switchover by Git commit",
        "A commit adds one line to " + DemoRepository.PLAN_FILE + ":\n  " + line);
    demo.repository().commitLine(line, "Move the ERP database to dc2");
    awaitWriter(demo.dc2());
    awaitStatus("dc1 to be a ready standby", PlanStatus::canFailOver);
    narrator.runCommand(Exit.DONE, "history", PLAN, "--limit", "8");
  }

  private void blackout() {
    narrator.chapter(
        "A blackout blocks the failover",
        """
        dc2, now the primary, loses power, and so does its BMC. A network partition would look
        the same, and then dc2 would still be accepting writes. Fenceline cannot prove that dc2
        has stopped, so it does not promote dc1: that could cause split brain.
        """);
    demo.dc2().blackOut();
    narrator.runCommand(Exit.BLOCKED, "failover", PLAN, "--to", "dc1");
    narrator.runCommand(Exit.NO, "lease", PLAN, "--site", "dc1");
  }

  private void attestation() {
    narrator.chapter(
        "An operator confirms that dc2 is down",
        """
        The operator's statement (an attestation) lets the failover continue, but it is not proof.
        So dc1 blocks all traffic from dc2 (a shield), and Fenceline records that dc2 must still
        be fenced (a debt: dc2 "owes a fence").
        """);
    narrator.runCommand(
        Exit.DONE,
        "attest",
        PLAN,
        "--site",
        "dc2",
        "--reason",
        "facilities confirm the power is out");
    awaitWriter(demo.dc1());
    narrator.runCommand(Exit.DONE, "lease", PLAN, "--site", "dc1");
  }

  private void comeback() throws IOException {
    narrator.chapter(
        "dc2 returns",
        """
        The power returns, and dc2's host boots while Fenceline still cannot reach it. Its database
        was the primary, so it asks for permission to write (its lease), and is refused. Its
        applications send stale writes to dc1, where the shield rejects them.
        """);
    demo.dc2().bootUnreachable();
    narrator.await(
        "dc2's stale writes",
        () -> count(demo.dc1(), write -> write.origin().equals("dc2")) >= ENOUGH_WRITES);
    narrator.runCommand(Exit.NO, "lease", PLAN, "--site", "dc2");
    narrator.runCommand(Exit.DONE, "status", PLAN);
    narrator.say("");
    narrator.say(
        "dc1's shield has rejected " + count(demo.dc1(), write -> !write.accepted()) + " writes.");
  }

  private void fence() {
    narrator.chapter(
        "dc2 is fenced at last",
        """
        dc2's BMC answers again. Fenceline powers the host off (STONITH), and sets it to stay off.
        That clears the debt. dc1 lowers its shield once two checks in a row find dc2 fenced.
        """);
    demo.dc2().restoreBmc();
    narrator.await("dc2's workload to be killed", () -> !demo.dc2().isRunning());
    awaitStatus(
        "the debt to clear and the shield to come down",
        plan ->
            plan.fencingHealth() == PlanStatus.Health.HEALTHY
                && plan.sites().values().stream()
                    .flatMap(site -> site.targets().values().stream())
                    .noneMatch(
                        each -> each.role().equals("shield") && each.state() == FenceState.FENCED));
    narrator.runCommand(Exit.DONE, "history", PLAN, "--limit", "5");
  }

  private void awaitWriter(StandInSite site) {
    PlanStatus active =
        awaitStatus(
            site.name() + " to be active",
            plan -> plan.state() == Phase.ACTIVE && new SiteName(site.name()).equals(plan.owner()));
    long generation = active.generation().value();
    narrator.await(
        site.name() + " to accept writes",
        () -> count(site, write -> write.generation() == generation) >= ENOUGH_WRITES);
  }

  private PlanStatus awaitStatus(String what, Predicate<PlanStatus> wanted) {
    List<PlanStatus> found = new ArrayList<>();
    narrator.await(
        what,
        () -> {
          Optional.of(api.get(ApiPath.PLANS.slash(PLAN)))
              .filter(ApiResponse::isSuccess)
              .map(response -> response.as(PlanStatus.class))
              .filter(wanted)
              .ifPresent(found::add);
          return !found.isEmpty();
        });
    return found.get(0);
  }

  private static long count(StandInSite site, Predicate<LoggedWrite> kind) {
    return site.writes().stream().filter(kind).count();
  }
}
