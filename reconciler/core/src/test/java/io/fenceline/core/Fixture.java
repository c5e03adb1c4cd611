package io.fenceline.core;

import io.fenceline.driver.Ability;
import io.fenceline.driver.Layer;
import io.fenceline.driver.Place;
import io.fenceline.driver.Reading;
import io.fenceline.driver.Settings;
import io.fenceline.kernel.Draft;
import io.fenceline.kernel.Facts;
import io.fenceline.model.call.CallRecord;
import io.fenceline.model.call.DeviceCall;
import io.fenceline.model.call.OpenCall;
import io.fenceline.model.plan.DrillPolicy;
import io.fenceline.model.plan.FailoverPolicy;
import io.fenceline.model.plan.Fencing;
import io.fenceline.model.plan.Generation;
import io.fenceline.model.plan.NodeName;
import io.fenceline.model.plan.Objectives;
import io.fenceline.model.plan.Plan;
import io.fenceline.model.plan.PlanName;
import io.fenceline.model.plan.ReplicationPolicy;
import io.fenceline.model.plan.Site;
import io.fenceline.model.plan.SiteName;
import io.fenceline.model.plan.Target;
import io.fenceline.model.plan.TargetName;
import io.fenceline.model.state.Action;
import io.fenceline.model.state.Evidence;
import io.fenceline.model.state.Exposure;
import io.fenceline.model.state.Ownership;
import io.fenceline.model.state.Phase;
import io.fenceline.model.state.PlanState;
import io.fenceline.model.state.TargetState;
import io.fenceline.model.state.Tick;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

/** A two-site plan with a workload, a network fence and a BMC at each site, owned by dc1. */
public final class Fixture {
  public static final SiteName DC1 = new SiteName("dc1");
  public static final SiteName DC2 = new SiteName("dc2");
  public static final Tick TICK = new Tick(5);

  private Fixture() {}

  public static PlanState active() {
    Plan plan =
        new Plan(
            new PlanName("erp"),
            "",
            Map.of(),
            DC1,
            Map.of(DC1, site(DC1), DC2, site(DC2)),
            Fencing.DEFAULT,
            FailoverPolicy.DEFAULT,
            false,
            false,
            Plan.Enforcement.ENFORCE,
            null,
            List.of(),
            ReplicationPolicy.DEFAULT,
            List.of(),
            DrillPolicy.DEFAULT,
            Objectives.NONE);
    return PlanState.pending(plan, "c1")
        .withTick(TICK)
        .withOwnership(new Ownership(Phase.ACTIVE, new Generation(3), DC1, DC1));
  }

  public static PlanState reading(PlanState state, SiteName site, String target, Reading reading) {
    return state.withSite(
        site,
        state
            .site(site)
            .withTarget(
                new TargetName(target),
                TargetState.UNREAD.withEvidence(Evidence.afterReading(null, reading, TICK, TICK))));
  }

  public static PlanState exposing(PlanState state, SiteName site, UnaryOperator<Exposure> change) {
    return state.withSite(
        site, state.site(site).withExposure(change.apply(state.site(site).exposure())));
  }

  public static DeviceCall call(SiteName site, String target, Action action) {
    return new DeviceCall(
        "1",
        TICK,
        new Generation(3),
        site,
        new TargetName(target),
        Target.Role.FENCE,
        action,
        null,
        Duration.ofSeconds(20),
        null,
        null,
        false,
        null,
        false);
  }

  public static Draft draft(PlanState state, DeviceCall... open) {
    return draft(state, Stream.of(open).map(CallRecord::issued).toList());
  }

  public static Draft draft(PlanState state, List<CallRecord> records) {
    List<OpenCall> calls =
        records.stream().map(record -> new OpenCall(record, Duration.ZERO)).toList();
    return new Draft(
        state,
        new Facts(
            null,
            Map.of(),
            calls,
            Map.of(),
            null,
            Duration.ofHours(1),
            Duration.ZERO,
            Generation.NONE,
            Tick.ZERO,
            Map.of(),
            Map.of(),
            null,
            Instant.EPOCH,
            Duration.ZERO));
  }

  private static Site site(SiteName name) {
    return new Site(
        name,
        new NodeName(name.value()),
        List.of(),
        List.of(),
        null,
        List.of(
            target("db", Layer.WORKLOAD, 1, true),
            target("port-a", Layer.NETWORK, 2, true),
            target("port-b", Layer.NETWORK, 2, true),
            target("pdu", Layer.POWER, 3, false),
            target("host", Layer.POWER, 3, true)),
        false);
  }

  private static Target target(String name, Layer layer, int level, boolean required) {
    return new Target(
        new TargetName(name),
        Target.Role.FENCE,
        "test",
        new Settings(Map.of()),
        layer,
        level,
        required,
        Place.LEADER,
        Place.LEADER,
        Duration.ofSeconds(20),
        name,
        Set.of(Ability.FENCE),
        Set.of(),
        Map.of(),
        null,
        null,
        null);
  }
}
