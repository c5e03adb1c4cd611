package io.fenceline.sim;

import static org.assertj.core.api.Assertions.assertThat;

import io.fenceline.engine.port.Devices;
import io.fenceline.engine.store.RecordCodec;
import io.fenceline.engine.store.StoreKeys;
import io.fenceline.model.command.Command;
import io.fenceline.model.command.Reply;
import io.fenceline.model.plan.PlanName;
import io.fenceline.model.plan.SiteName;
import io.fenceline.model.plan.Target;
import io.fenceline.model.plan.TargetName;
import io.fenceline.model.state.Action;
import io.fenceline.model.state.ArmingRecord;
import io.fenceline.model.state.Phase;
import io.fenceline.sim.world.DeviceBehavior;
import io.fenceline.sim.world.PlanTemplate;
import io.fenceline.sim.world.SimHost;
import io.fenceline.sim.world.SimInstance;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Plans that fence themselves on one host, with one switch and one BMC. */
class SharedSelfFenceTest {
  private static final SiteName DC1 = new SiteName("dc1");
  private static final SiteName DC2 = new SiteName("dc2");
  private static final PlanName ERP = PlanTemplate.PLAN;
  private static final PlanName CRM = new PlanName("crm");
  private static final String BACKED = "self_fence=backed after=4 expires=4";

  private final Simulation sim = new Simulation(1, PlanTemplate.DEFAULT.sites());
  private final SimHost host = sim.world().host(DC1);
  private int callsBefore;

  @Test
  void tenPlansCostNoMoreRenewalsThanOne() {
    adopt(IntStream.range(0, 10).mapToObj(i -> BACKED + (i == 0 ? "" : " name=p" + i)));
    assertThat(calls(PlanTemplate.DEADMAN, Action.ARM)).hasSize(1);
    assertThat(host.instances()).allMatch(instance -> isArmed(instance.plan()));

    forgetCalls();
    pass(10);
    assertThat(calls(PlanTemplate.DEADMAN, Action.RENEW)).hasSize(10);
  }

  @Test
  void theSwitchStopsWithTheLastPlanToPauseAndStartsWithTheFirstToResume() {
    adopt(BACKED, BACKED);
    submit(ERP, Command.Pause.UNTIL_RESUMED);
    pass(20);
    assertThat(List.of(isArmed(ERP), isArmed(CRM), host.isDeadmanRunning()))
        .containsExactly(false, true, true);

    submit(CRM, Command.Pause.UNTIL_RESUMED);
    assertThat(host.isDeadmanRunning()).isFalse();
    assertThat(calls(PlanTemplate.DEADMAN, Action.DISARM)).hasSize(1);

    submit(ERP, new Command.Resume());
    await(() -> isArmed(ERP));
    assertThat(host.instances()).allMatch(SimInstance::acceptsWrites);
  }

  @Test
  void aCleanStopDisarmsOnceAndAKilledNodeTakesTheSwitchUpAgain() {
    adopt(BACKED, BACKED);
    sim.simNode(DC1).kill();
    sim.simNode(DC1).start();
    pass(20);
    assertThat(host.isDeadmanRunning()).isTrue();
    assertThat(calls(PlanTemplate.DEADMAN, Action.DISARM)).isEmpty();

    await(sim.simNode(DC1).stop()::isDone);
    pass(20);
    assertThat(calls(PlanTemplate.DEADMAN, Action.DISARM)).hasSize(1);
    assertThat(host.instances()).allMatch(SimInstance::acceptsWrites);
  }

  @Test
  void aPlannedMoveThatOutlastsTheSwitchCostsTheOthersNothing() {
    adopt(BACKED + " timeout=30", BACKED);
    at(ERP).setBehavior(PlanTemplate.DATABASE, DeviceBehavior.DEAF);
    submit(ERP, Command.Failover.to(DC2).withPlanned(true));
    pass(40);
    assertThat(at(CRM).acceptsWrites()).isTrue();

    at(ERP).setBehavior(PlanTemplate.DATABASE, DeviceBehavior.SLOW);
    await(() -> isActive(ERP, DC1) && isArmed(ERP));
    pass(30);
    submit(ERP, Command.Failover.to(DC2).withPlanned(true));
    await(() -> isActive(ERP, DC2));
    pass(20);
    assertThat(at(CRM).acceptsWrites()).isTrue();
    assertThat(isArmed(CRM)).isTrue();
  }

  @Test
  void anotherPlansReportsDoNotKeepARevokedPlanAlive() {
    adopt(BACKED, BACKED);
    revokeErpWhichCannotBeStopped();
    await(() -> isActive(ERP, DC2));
    assertThat(host.isUp()).isFalse();
  }

  @Test
  void anotherPlansArmingDoesNotKeepARevokedPlanAlive() {
    adopt(BACKED, BACKED);
    submit(CRM, Command.Pause.UNTIL_RESUMED);
    revokeErpWhichCannotBeStopped();
    pass(5);
    forgetCalls();
    submit(CRM, new Command.Resume());
    await(() -> !host.isUp());
    assertThat(calls(PlanTemplate.DEADMAN, Action.ARM)).isEmpty();
    assertThat(calls(PlanTemplate.DEADMAN, Action.RENEW)).isEmpty();
  }

  @Test
  void aRestartFromTheJournalDoesNotKeepARevokedPlanAlive() {
    adopt(BACKED, BACKED);
    revokeErpWhichCannotBeStopped();
    pass(1);
    sim.simNode(DC1).kill();
    forgetCalls();
    sim.simNode(DC1).start();
    await(() -> !host.isUp());
    assertThat(calls(PlanTemplate.DEADMAN, Action.ARM)).isEmpty();
  }

  @Test
  void aPlanThatHasFencedItselfLeavesTheSwitchToOneThatWaitsLonger() {
    adopt(BACKED, "self_fence=backed after=40 expires=12");
    assertThat(calls(PlanTemplate.DEADMAN, Action.RENEW).get(5).target().expiresAfter())
        .hasSeconds(4);

    host.setPartitioned(true);
    pass(30);
    assertThat(at(ERP).isDurablyFenced()).isTrue();
    assertThat(at(CRM).acceptsWrites()).isTrue();

    pass(30);
    assertThat(at(CRM).isDurablyFenced()).isTrue();
    assertThat(List.of(host.isUp(), host.isDeadmanRunning())).containsExactly(true, false);
  }

  @Test
  void aSelfFenceLeavesThePowerOnUnderAPlanThatNeverAskedEvenAfterARestart() {
    adopt("self_fence=on after=4", "self_fence=");
    cutOffWithDatabasesThatDoNotStop();
    pass(30);
    sim.simNode(DC1).kill();
    sim.simNode(DC1).start();
    pass(30);
    assertThat(calls(PlanTemplate.DATABASE, Action.FENCE)).isNotEmpty();
    assertThat(calls(PlanTemplate.BMC, Action.FENCE)).isEmpty();
  }

  @Test
  void aSelfFenceLeavesThePowerOnUnderAPausedPlan() {
    adopt("self_fence=on after=4", "self_fence=on after=4");
    submit(CRM, Command.Pause.UNTIL_RESUMED);
    cutOffWithDatabasesThatDoNotStop();
    pass(60);
    assertThat(at(CRM).acceptsWrites()).isTrue();
  }

  @Test
  void aPlanThatAnotherSiteOwnsDoesNotKeepThePowerOn() {
    adopt("self_fence=on after=4", "initial_owner=dc2");
    cutOffWithDatabasesThatDoNotStop();
    await(() -> !host.isUp());
  }

  @Test
  void thePowerGoesOffWhenTheLastPlanIsDue() {
    adopt("self_fence=on after=4", "self_fence=on after=30");
    cutOffWithDatabasesThatDoNotStop();
    pass(28);
    assertThat(host.isUp()).isTrue();
    pass(5);
    assertThat(host.isUp()).isFalse();
  }

  @Test
  void aNodeThatOutlivesThePowerOffMakesOneCallForAllPlans() {
    adopt(
        IntStream.range(0, 5)
            .mapToObj(i -> "self_fence=on after=4" + (i == 0 ? "" : " name=p" + i)));
    host.setMiswired(true);
    cutOffWithDatabasesThatDoNotStop();
    at(ERP).setBehavior(PlanTemplate.DATABASE, DeviceBehavior.DARK);
    pass(60);
    assertThat(calls(PlanTemplate.BMC, Action.FENCE)).hasSize(1);
  }

  private void revokeErpWhichCannotBeStopped() {
    Stream.of(PlanTemplate.DATABASE, PlanTemplate.BMC, Target.PROBE)
        .forEach(target -> at(ERP).setBehavior(target, DeviceBehavior.DARK));
    submit(ERP, Command.Failover.to(DC2).withAcceptDataLoss(true));
    await(() -> !sim.state().orElseThrow().isOwner(DC1));
  }

  private void cutOffWithDatabasesThatDoNotStop() {
    host.instances()
        .forEach(instance -> instance.setBehavior(PlanTemplate.DATABASE, DeviceBehavior.REFUSING));
    sim.simNode(DC1).setCutOff(true);
  }

  private void adopt(String erp, String crm) {
    adopt(Stream.of(erp, crm + " name=crm"));
  }

  private void adopt(Stream<String> settings) {
    List<PlanTemplate> plans =
        settings
            .map(words -> PlanTemplate.DEFAULT.with(List.of((words + " shared=true").split(" "))))
            .toList();
    plans.stream().skip(1).forEach(plan -> sim.deploy(plan.name(), plan.initialOwner()));
    sim.repository().commit(plans.stream().map(PlanTemplate::plan).toList());
    sim.simNode(Simulation.WITNESS).start();
    pass(1);
    sim.simNodes().forEach(SimNode::start);
    pass(12);
    assertThat(plans).allMatch(plan -> isActive(plan.name(), plan.initialOwner()));
  }

  private boolean isActive(PlanName plan, SiteName site) {
    return sim.state(plan)
        .filter(state -> state.phase() == Phase.ACTIVE && state.isOwner(site))
        .isPresent();
  }

  private boolean isArmed(PlanName plan) {
    return sim.store()
        .entry(StoreKeys.armed(plan))
        .map(entry -> RecordCodec.decode(entry, ArmingRecord.class).value())
        .filter(arming -> arming.isFor(sim.state(plan).orElseThrow()))
        .map(ArmingRecord::timings)
        .map(ArmingRecord.Timings::expiry)
        .isPresent();
  }

  private SimInstance at(PlanName plan) {
    return sim.world().at(plan, DC1);
  }

  private void forgetCalls() {
    callsBefore = sim.monitor().calls().size();
  }

  private List<Devices.Task> calls(TargetName target, Action action) {
    return sim.monitor().calls().stream()
        .skip(callsBefore)
        .filter(task -> task.site().equals(DC1) && task.action() == action)
        .filter(task -> task.target().name().equals(target))
        .toList();
  }

  private void submit(PlanName plan, Command command) {
    CompletableFuture<Reply> reply =
        sim.submit(sim.simNode(Simulation.WITNESS).node().orElseThrow(), plan, command);
    await(reply::isDone);
    assertThat(reply.join().refusals()).isEmpty();
  }

  private void await(BooleanSupplier condition) {
    assertThat(sim.timeline().runUntil(condition, Duration.ofMinutes(2))).isTrue();
  }

  private void pass(int seconds) {
    sim.timeline().run(Duration.ofSeconds(seconds));
  }
}
