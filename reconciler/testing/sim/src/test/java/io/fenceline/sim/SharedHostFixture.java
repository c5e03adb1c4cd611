package io.fenceline.sim;

import static org.assertj.core.api.Assertions.assertThat;

import io.fenceline.core.status.PlanStatus;
import io.fenceline.model.command.Command;
import io.fenceline.model.command.Finding;
import io.fenceline.model.command.Reply;
import io.fenceline.model.plan.PlanName;
import io.fenceline.model.plan.SiteName;
import io.fenceline.model.state.Action;
import io.fenceline.model.state.HistoryEntry;
import io.fenceline.model.state.Phase;
import io.fenceline.model.state.PlanState;
import io.fenceline.sim.world.PlanTemplate;
import io.fenceline.sim.world.SimHost;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;

/** Plans on one BMC at each site. The simulation checks the promises throughout. */
abstract class SharedHostFixture extends SimulationFixture {
  static final PlanName ERP = PlanTemplate.PLAN;
  static final PlanName CRM = new PlanName("crm");
  static final PlanName WIKI = new PlanName("wiki");

  final List<PlanTemplate> templates = new ArrayList<>();
  int callsBefore;

  void start(String... plans) {
    sim = new Simulation(1, PlanTemplate.DEFAULT.sites());
    for (String words : plans) {
      PlanTemplate plan =
          PlanTemplate.DEFAULT.with(List.of(("shared=true " + words).trim().split(" ")));
      templates.add(plan);
      if (!plan.name().equals(ERP)) {
        sim.deploy(plan.name(), plan.initialOwner());
      }
    }
    commit();
    startNodes(10);
    assertThat(templates).allMatch(plan -> isActiveAt(plan.name(), plan.initialOwner()));
  }

  /** The host keeps its power, and nothing on it answers. */
  void hang(SiteName site) {
    sim.simNode(site).kill();
    host(site).instances().forEach(instance -> instance.database().setRunning(false));
  }

  void commit() {
    sim.repository().commit(templates.stream().map(PlanTemplate::plan).toList());
  }

  long calls(SiteName site, Action action) {
    return sim.monitor().calls().stream()
        .skip(callsBefore)
        .filter(task -> task.site().equals(site) && task.action() == action)
        .filter(task -> task.target().name().equals(PlanTemplate.BMC))
        .count();
  }

  Finding sharedFinding(PlanName plan) {
    return status(plan).attention().stream()
        .filter(finding -> finding.code() == Finding.Code.SHARED_DEVICE)
        .findFirst()
        .orElseThrow(() -> new AssertionError(status(plan).attention()));
  }

  List<HistoryEntry.Event> events(PlanName plan) {
    return sim.monitor().history(plan).stream().map(HistoryEntry::event).toList();
  }

  List<PlanName> plans() {
    return templates.stream().map(PlanTemplate::name).toList();
  }

  boolean allActiveAt(SiteName site) {
    return templates.stream().allMatch(plan -> isActiveAt(plan.name(), site));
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

  PlanStatus status(PlanName plan) {
    return node().status(plan).orElseThrow();
  }

  PlanState state(PlanName plan) {
    return sim.state(plan).orElseThrow();
  }

  SimHost host(SiteName site) {
    return sim.world().host(site);
  }
}
