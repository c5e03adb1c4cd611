package io.fenceline.core.startgate;

import io.fenceline.model.plan.NodeName;
import io.fenceline.model.plan.Plan;
import io.fenceline.model.plan.Site;
import io.fenceline.model.plan.SiteName;
import io.fenceline.model.plan.Target;
import java.util.ArrayList;
import java.util.List;

/** A workload on a node's own host that must not start after a reboot until the node permits it. */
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
