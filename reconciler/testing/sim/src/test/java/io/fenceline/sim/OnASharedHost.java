package io.fenceline.sim;

import static org.assertj.core.api.Assertions.assertThat;

import io.fenceline.core.command.Command;
import io.fenceline.core.command.Finding;
import io.fenceline.core.command.Reply;
import io.fenceline.core.plan.PlanName;
import io.fenceline.core.plan.SiteName;
import io.fenceline.core.state.Action;
import io.fenceline.core.state.HistoryEntry;
import io.fenceline.core.state.Phase;
import io.fenceline.core.state.PlanState;
import io.fenceline.core.view.PlanStatus;
import io.fenceline.engine.Node;
import io.fenceline.sim.world.Blueprint;
import io.fenceline.sim.world.Host;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;

/** Plans on one BMC at each site. The simulation checks the promises throughout. */
abstract class OnASharedHost {
  static final SiteName DC1 = new SiteName("dc1");
  static final SiteName DC2 = new SiteName("dc2");
  static final PlanName ERP = Blueprint.PLAN;
  static final PlanName CRM = new PlanName("crm");
  static final PlanName WIKI = new PlanName("wiki");

  final List<Blueprint> blueprints = new ArrayList<>();
  Simulation sim;
  int callsBefore;

  void start(String... plans) {
    sim = new Simulation(1, Blueprint.DEFAULT.sites());
    for (String words : plans) {
      Blueprint plan = Blueprint.DEFAULT.with(List.of(("shared=true " + words).trim().split(" ")));
      blueprints.add(plan);
      if (!plan.name().equals(ERP)) {
        sim.deploy(plan.name(), plan.initialOwner());
      }
    }
    commit();
    sim.seat(Simulation.WITNESS).start();
    pass(1);
    sim.seats().forEach(Seat::start);
    pass(10);
    assertThat(blueprints).allMatch(plan -> isActiveAt(plan.name(), plan.initialOwner()));
  }

  /** The host keeps its power, and nothing on it answers. */
  void hang(SiteName site) {
    sim.seat(site).kill();
    host(site).instances().forEach(instance -> instance.database().setRunning(false));
  }

  void commit() {
    sim.repository().commit(blueprints.stream().map(Blueprint::plan).toList());
  }

  long calls(SiteName site, Action action) {
    return sim.chronicle().calls().stream()
        .skip(callsBefore)
        .filter(task -> task.site().equals(site) && task.action() == action)
        .filter(task -> task.target().name().equals(Blueprint.BMC))
        .count();
  }

  Finding sharedFinding(PlanName plan) {
    return status(plan).attention().stream()
        .filter(finding -> finding.code() == Finding.Code.SHARED_DEVICE)
        .findFirst()
        .orElseThrow(() -> new AssertionError(status(plan).attention()));
  }

  List<HistoryEntry.Event> events(PlanName plan) {
    return sim.chronicle().history(plan).stream().map(HistoryEntry::event).toList();
  }

  List<PlanName> plans() {
    return blueprints.stream().map(Blueprint::name).toList();
  }

  boolean allActiveAt(SiteName site) {
    return blueprints.stream().allMatch(plan -> isActiveAt(plan.name(), site));
  }

  boolean isActiveAt(PlanName plan, SiteName site) {
    return state(plan).phase() == Phase.ACTIVE && state(plan).isOwner(site);
  }

  Reply submit(PlanName plan, Command command) {
    CompletableFuture<Reply> reply = sim.submit(node(), plan, command);
    await(reply::isDone);
    return reply.join();
  }

  void await(BooleanSupplier condition) {
    assertThat(sim.timeline().runUntil(condition, Duration.ofSeconds(90)))
        .as(
            () ->
                plans().stream().limit(3).map(plan -> status(plan).attention()).toList().toString())
        .isTrue();
  }

  void pass(int seconds) {
    sim.timeline().run(Duration.ofSeconds(seconds));
  }

  PlanStatus status(PlanName plan) {
    return node().status(plan).orElseThrow();
  }

  PlanState state(PlanName plan) {
    return sim.state(plan).orElseThrow();
  }

  Host host(SiteName site) {
    return sim.world().host(site);
  }

  Node node() {
    return sim.seat(Simulation.WITNESS).node().orElseThrow();
  }
}
