package io.fenceline.server.metrics;

import io.fenceline.core.drill.DrillStatus;
import io.fenceline.core.replication.ReplicationStatus;
import io.fenceline.core.status.PlanStatus;
import io.fenceline.core.status.SiteContact;
import io.fenceline.driver.FenceState;
import io.fenceline.engine.api.ClusterStatus;
import io.fenceline.model.command.Finding;
import io.fenceline.model.plan.Generation;
import io.fenceline.model.plan.NodeName;
import io.fenceline.model.plan.PlanName;
import io.fenceline.model.plan.SiteName;
import io.fenceline.model.state.Phase;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;

/** What node n1 sees of itself, of its peer n2, of Git and of the plans, for a test to change. */
public final class SampleStatuses {
  public Duration viewAge = Duration.ZERO;
  public String leader = "n1";
  public boolean peerIsLive = true;
  public boolean gitIsReachable = true;
  public ClusterStatus.StoreSpace storeSpace = new ClusterStatus.StoreSpace(0.1, List.of());
  public String head = "abc";
  public List<PlanStatus> plans = List.of(plan("erp", Phase.ACTIVE));

  public ClusterStatus cluster() {
    return new ClusterStatus(
        new NodeName("n1"),
        leader == null ? null : new NodeName(leader),
        true,
        viewAge.isZero(),
        viewAge,
        null,
        true,
        plans.size(),
        List.of(node("n1", true), node("n2", peerIsLive)),
        1,
        List.of(),
        List.of(),
        List.of(),
        storeSpace,
        new ClusterStatus.SourceStatus("abc", head, List.of(), gitIsReachable, false, null));
  }

  /** Its standby dc2 is on node n3. Each finding needs attention, and prevents a failover. */
  public static PlanStatus plan(String name, Phase state, Finding... findings) {
    return plan(name, state, false, findings);
  }

  /** The same, but dc2 is decommissioned and still owes a fence. */
  public static PlanStatus withoutDc2(String name, Finding... findings) {
    return plan(name, Phase.ACTIVE, true, findings);
  }

  private static PlanStatus plan(String name, Phase state, boolean gone, Finding... findings) {
    var standby =
        new PlanStatus.SiteStatus(
            new NodeName("n3"),
            "dc2",
            1,
            FenceState.FENCED,
            true,
            gone,
            gone,
            gone ? Instant.EPOCH : null,
            !gone,
            null,
            null,
            false,
            gone,
            null,
            null,
            Map.of(),
            SiteContact.REPORTING);
    return new PlanStatus(
        new PlanName(name),
        "",
        Map.of(),
        state,
        new SiteName("dc1"),
        new Generation(3),
        "abc",
        PlanStatus.Health.HEALTHY,
        findings.length == 0,
        List.of(findings),
        List.of(findings),
        false,
        null,
        false,
        false,
        "enforce",
        null,
        null,
        Map.of(new SiteName("dc2"), standby),
        null,
        null,
        ReplicationStatus.UNKNOWN,
        Map.of(),
        DrillStatus.NONE);
  }

  public static Finding atStandby(Finding.Code code, String message) {
    return new Finding(code, new SiteName("dc2"), message, List.of());
  }

  private static ClusterStatus.NodeStatus node(String name, boolean live) {
    return new ClusterStatus.NodeStatus(new NodeName(name), live, true, Duration.ZERO, 1, null);
  }
}
