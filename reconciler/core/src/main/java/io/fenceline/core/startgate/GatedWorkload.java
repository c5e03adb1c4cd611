package io.fenceline.core.startgate;

import io.fenceline.model.plan.NodeName;
import io.fenceline.model.plan.Plan;
import io.fenceline.model.plan.Site;
import io.fenceline.model.plan.SiteName;
import io.fenceline.model.plan.Target;
import java.util.ArrayList;
import java.util.List;

/** A workload that has a start gate, on the host of the node that manages the gate. */
public record GatedWorkload(SiteName site, Target target) {
  /** The workloads of a plan that a node can gate, whether or not the plan is enforced. */
  public static List<GatedWorkload> of(Plan plan, NodeName node) {
    List<GatedWorkload> gated = new ArrayList<>();
    for (Site site : plan.sites().values()) {
      for (Target target : site.targets()) {
        if (target.hasStartGate() && site.node().equals(node)) {
          gated.add(new GatedWorkload(site.name(), target));
        }
      }
    }
    return gated;
  }
}
