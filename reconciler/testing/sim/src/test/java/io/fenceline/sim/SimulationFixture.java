package io.fenceline.sim;

import io.fenceline.engine.Node;
import io.fenceline.model.plan.SiteName;
import java.time.Duration;

/** What every test on whole simulated nodes needs. The promises are checked throughout. */
abstract class SimulationFixture {
  static final SiteName DC1 = new SiteName("dc1");
  static final SiteName DC2 = new SiteName("dc2");

  Simulation sim;

  /** The witness starts first, so that it leads. Then the plans get some seconds to be adopted. */
  void startNodes(int seconds) {
    sim.simNode(Simulation.WITNESS).start();
    runSeconds(1);
    sim.simNodes().forEach(SimNode::start);
    runSeconds(seconds);
  }

  Node node() {
    return sim.simNode(Simulation.WITNESS).node().orElseThrow();
  }

  void runSeconds(int seconds) {
    sim.timeline().run(Duration.ofSeconds(seconds));
  }
}
