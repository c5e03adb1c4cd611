package io.fenceline.sim;

import static org.assertj.core.api.Assertions.assertThat;

import io.fenceline.model.command.Command;
import io.fenceline.model.plan.PlanName;
import io.fenceline.model.state.Action;
import io.fenceline.model.state.DrillReport;
import io.fenceline.model.state.DrillState;
import io.fenceline.sim.world.DeviceBehavior;
import io.fenceline.sim.world.PlanTemplate;
import io.fenceline.sim.world.SimInstance;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** What a transcript cannot show of drills: several plans on one node, and exact times. */
class DrillTest extends SimulationFixture {
  private static final PlanTemplate ERP = PlanTemplate.DEFAULT.with(List.of("drill=1"));
  private static final PlanTemplate CRM = ERP.with(List.of("name=crm", "targets=db,edge"));

  @Test
  void drillsOnOneNodeTakeTurnsAndAKeptCopyHoldsNobodyUp() {
    start(ERP, CRM);
    sim.world().at(ERP.name(), DC2).copy().setSlow(Action.MAKE_COPY, true);

    drill(ERP.name(), Duration.ofHours(1));
    runSeconds(1);
    drill(CRM.name(), Duration.ZERO);
    runSeconds(35);
    assertThat(drills(CRM).running().report().step()).isEqualTo(DrillReport.Step.WAITING);

    runSeconds(15);
    assertThat(drills(ERP).running().report().step()).isEqualTo(DrillReport.Step.KEPT);
    assertThat(drills(CRM).lastPassed()).isNotNull();
  }

  /** The drill's copy and its removal are slow, and so are its readings of the owner's BMC. */
  @ParameterizedTest
  @EnumSource(names = {"WORKING", "TARDY", "DARK"})
  void aFailoverTakesNoLongerDuringADrill(DeviceBehavior bmc) {
    assertThat(failoverTime(bmc, true)).isLessThan(failoverTime(bmc, false).plusMillis(100));
  }

  private Duration failoverTime(DeviceBehavior bmc, boolean duringDrill) {
    start(ERP);
    SimInstance standby = sim.world().at(ERP.name(), DC2);
    standby.copy().setSlow(Action.MAKE_COPY, true);
    standby.copy().setSlow(Action.REMOVE_COPY, true);
    sim.world().at(ERP.name(), DC1).setBehavior(PlanTemplate.BMC, bmc);
    if (duringDrill) {
      drill(ERP.name(), Duration.ZERO);
    }
    runSeconds(1);
    assertThat(standby.copy().exists()).isEqualTo(duringDrill);

    Duration began = sim.timeline().now();
    var unused = sim.submit(node(), Command.Failover.to(DC2));
    assertThat(sim.timeline().runUntil(standby::acceptsWrites, Duration.ofSeconds(30))).isTrue();
    return sim.timeline().now().minus(began);
  }

  private void start(PlanTemplate... plans) {
    sim = new Simulation(1, ERP.sites());
    Stream.of(plans).skip(1).forEach(plan -> sim.deploy(plan.name(), DC1));
    sim.repository().commit(Stream.of(plans).map(PlanTemplate::plan).toList());
    startNodes(10);
  }

  private void drill(PlanName plan, Duration keep) {
    var unused = sim.submit(node(), plan, new Command.Drill(null, keep));
  }

  private DrillState drills(PlanTemplate plan) {
    return sim.state(plan.name()).orElseThrow().drills();
  }
}
