package io.fenceline.sim;

import static org.assertj.core.api.Assertions.assertThat;

import io.fenceline.core.command.Command;
import io.fenceline.core.command.Reply;
import io.fenceline.core.plan.PlanName;
import io.fenceline.core.plan.SiteName;
import io.fenceline.core.plan.Target;
import io.fenceline.core.plan.TargetName;
import io.fenceline.core.state.Action;
import io.fenceline.core.state.Arming;
import io.fenceline.core.state.Phase;
import io.fenceline.engine.port.Devices;
import io.fenceline.engine.records.Codec;
import io.fenceline.engine.records.Keys;
import io.fenceline.sim.world.Blueprint;
import io.fenceline.sim.world.Health;
import io.fenceline.sim.world.Host;
import io.fenceline.sim.world.Instance;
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
  private static final PlanName ERP = Blueprint.PLAN;
  private static final PlanName CRM = new PlanName("crm");
  private static final String BACKED = "self_fence=backed after=4 expires=4";

  private final Simulation sim = new Simulation(1, Blueprint.DEFAULT.sites());
  private final Host host = sim.world().host(DC1);
  private int callsBefore;

  @Test
  void tenPlansCostNoMoreRenewalsThanOne() {
    adopt(IntStream.range(0, 10).mapToObj(i -> BACKED + (i == 0 ? "" : " name=p" + i)));
    assertThat(calls(Blueprint.SWITCH, Action.ARM)).hasSize(1);
    assertThat(host.instances()).allMatch(instance -> isArmed(instance.plan()));

    forgetCalls();
    pass(10);
    assertThat(calls(Blueprint.SWITCH, Action.RENEW)).hasSize(10);
  }

  @Test
  void theSwitchStopsWithTheLastPlanToPauseAndStartsWithTheFirstToResume() {
    adopt(BACKED, BACKED);
    submit(ERP, new Command.Pause(null));
    pass(20);
    assertThat(List.of(isArmed(ERP), isArmed(CRM), host.isSwitchRunning()))
        .containsExactly(false, true, true);

    submit(CRM, new Command.Pause(null));
    assertThat(host.isSwitchRunning()).isFalse();
    assertThat(calls(Blueprint.SWITCH, Action.DISARM)).hasSize(1);

    submit(ERP, new Command.Resume());
    await(() -> isArmed(ERP));
    assertThat(host.instances()).allMatch(Instance::acceptsWrites);
  }

  @Test
  void aCleanStopDisarmsOnceAndAKilledNodeTakesTheSwitchUpAgain() {
    adopt(BACKED, BACKED);
    sim.seat(DC1).kill();
    sim.seat(DC1).start();
    pass(20);
    assertThat(host.isSwitchRunning()).isTrue();
    assertThat(calls(Blueprint.SWITCH, Action.DISARM)).isEmpty();

    await(sim.seat(DC1).stop()::isDone);
    pass(20);
    assertThat(calls(Blueprint.SWITCH, Action.DISARM)).hasSize(1);
    assertThat(host.instances()).allMatch(Instance::acceptsWrites);
  }

  @Test
  void aPlannedMoveThatOutlastsTheSwitchCostsTheOthersNothing() {
    adopt(BACKED + " timeout=30", BACKED);
    at(ERP).setHealth(Blueprint.DATABASE, Health.DEAF);
    submit(ERP, new Command.Failover(DC2, true, false, null, false, List.of(), ""));
    pass(40);
    assertThat(at(CRM).acceptsWrites()).isTrue();

    at(ERP).setHealth(Blueprint.DATABASE, Health.SLOW);
    await(() -> isActive(ERP, DC1) && isArmed(ERP));
    pass(30);
    submit(ERP, new Command.Failover(DC2, true, false, null, false, List.of(), ""));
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
  void norDoesAnotherPlansArming() {
    adopt(BACKED, BACKED);
    submit(CRM, new Command.Pause(null));
    revokeErpWhichCannotBeStopped();
    pass(5);
    forgetCalls();
    submit(CRM, new Command.Resume());
    await(() -> !host.isUp());
    assertThat(calls(Blueprint.SWITCH, Action.ARM)).isEmpty();
    assertThat(calls(Blueprint.SWITCH, Action.RENEW)).isEmpty();
  }

  @Test
  void norDoesARestartFromTheJournal() {
    adopt(BACKED, BACKED);
    revokeErpWhichCannotBeStopped();
    pass(1);
    sim.seat(DC1).kill();
    forgetCalls();
    sim.seat(DC1).start();
    await(() -> !host.isUp());
    assertThat(calls(Blueprint.SWITCH, Action.ARM)).isEmpty();
  }

  @Test
  void aPlanThatHasFencedItselfLeavesTheSwitchToOneThatWaitsLonger() {
    adopt(BACKED, "self_fence=backed after=40 expires=12");
    assertThat(calls(Blueprint.SWITCH, Action.RENEW).get(5).target().expiresAfter()).hasSeconds(4);

    host.setPartitioned(true);
    pass(30);
    assertThat(at(ERP).isDurablyFenced()).isTrue();
    assertThat(at(CRM).acceptsWrites()).isTrue();

    pass(30);
    assertThat(at(CRM).isDurablyFenced()).isTrue();
    assertThat(List.of(host.isUp(), host.isSwitchRunning())).containsExactly(true, false);
  }

  @Test
  void aSelfFenceLeavesThePowerOnUnderAPlanThatNeverAskedEvenAfterARestart() {
    adopt("self_fence=on after=4", "self_fence=");
    cutOffWithDatabasesThatDoNotStop();
    pass(30);
    sim.seat(DC1).kill();
    sim.seat(DC1).start();
    pass(30);
    assertThat(calls(Blueprint.DATABASE, Action.FENCE)).isNotEmpty();
    assertThat(calls(Blueprint.BMC, Action.FENCE)).isEmpty();
  }

  @Test
  void andUnderOneThatIsPaused() {
    adopt("self_fence=on after=4", "self_fence=on after=4");
    submit(CRM, new Command.Pause(null));
    cutOffWithDatabasesThatDoNotStop();
    pass(60);
    assertThat(at(CRM).acceptsWrites()).isTrue();
  }

  @Test
  void butNotForOneThatAnotherSiteOwns() {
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
  void aNodeThatOutlivesThePowerOffMakesOneForAll() {
    adopt(
        IntStream.range(0, 5)
            .mapToObj(i -> "self_fence=on after=4" + (i == 0 ? "" : " name=p" + i)));
    host.setMiswired(true);
    cutOffWithDatabasesThatDoNotStop();
    at(ERP).setHealth(Blueprint.DATABASE, Health.DARK);
    pass(60);
    assertThat(calls(Blueprint.BMC, Action.FENCE)).hasSize(1);
  }

  private void revokeErpWhichCannotBeStopped() {
    Stream.of(Blueprint.DATABASE, Blueprint.BMC, Target.PROBE)
        .forEach(target -> at(ERP).setHealth(target, Health.DARK));
    submit(ERP, new Command.Failover(DC2, false, false, null, true, List.of(), ""));
    await(() -> !sim.state().orElseThrow().isOwner(DC1));
  }

  private void cutOffWithDatabasesThatDoNotStop() {
    host.instances().forEach(instance -> instance.setHealth(Blueprint.DATABASE, Health.REFUSING));
    sim.seat(DC1).setCutOff(true);
  }

  private void adopt(String erp, String crm) {
    adopt(Stream.of(erp, crm + " name=crm"));
  }

  private void adopt(Stream<String> settings) {
    List<Blueprint> plans =
        settings
            .map(words -> Blueprint.DEFAULT.with(List.of((words + " shared=true").split(" "))))
            .toList();
    plans.stream().skip(1).forEach(plan -> sim.deploy(plan.name(), plan.initialOwner()));
    sim.repository().commit(plans.stream().map(Blueprint::plan).toList());
    sim.seat(Simulation.WITNESS).start();
    pass(1);
    sim.seats().forEach(Seat::start);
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
        .entry(Keys.armed(plan))
        .map(entry -> Codec.decode(entry, Arming.class).value())
        .filter(arming -> arming.isFor(sim.state(plan).orElseThrow()))
        .map(Arming::timings)
        .map(Arming.Timings::expiry)
        .isPresent();
  }

  private Instance at(PlanName plan) {
    return sim.world().at(plan, DC1);
  }

  private void forgetCalls() {
    callsBefore = sim.chronicle().calls().size();
  }

  private List<Devices.Task> calls(TargetName target, Action action) {
    return sim.chronicle().calls().stream()
        .skip(callsBefore)
        .filter(task -> task.site().equals(DC1) && task.action() == action)
        .filter(task -> task.target().name().equals(target))
        .toList();
  }

  private void submit(PlanName plan, Command command) {
    CompletableFuture<Reply> reply =
        sim.submit(sim.seat(Simulation.WITNESS).node().orElseThrow(), plan, command);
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
