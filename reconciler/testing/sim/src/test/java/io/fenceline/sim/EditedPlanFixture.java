package io.fenceline.sim;

import io.fenceline.driver.Ability;
import io.fenceline.driver.Settings;
import io.fenceline.model.command.Command;
import io.fenceline.model.command.Finding;
import io.fenceline.model.command.Reply;
import io.fenceline.model.plan.Plan;
import io.fenceline.model.plan.PlanName;
import io.fenceline.model.plan.Site;
import io.fenceline.model.plan.SiteName;
import io.fenceline.model.plan.Target;
import io.fenceline.model.plan.TargetName;
import io.fenceline.sim.world.PlanTemplate;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.UnaryOperator;

/** Makes commits that a {@code PlanTemplate} has no settings for. */
abstract class EditedPlanFixture extends AdoptedPlanFixture {
  static Plan plan(String... words) {
    return PlanTemplate.DEFAULT.with(List.of(words)).plan();
  }

  static Plan edited(Plan plan, SiteName site, TargetName name, UnaryOperator<Target> edit) {
    Site before = plan.site(site);
    return plan.withSite(
        before.withTargets(
            before.targets().stream()
                .map(target -> target.name().equals(name) ? edit.apply(target) : target)
                .toList()));
  }

  /** The target with more settings, of which {@code password} is a credential. */
  static Target with(Target target, Map<String, Object> more, Set<Ability> abilities) {
    Map<String, Object> values = new TreeMap<>(target.settings().values());
    values.putAll(more);
    return new Target(
        target.name(),
        target.role(),
        target.driver(),
        new Settings(values),
        target.layer(),
        target.level(),
        target.required(),
        target.runOn(),
        target.unfenceOn(),
        target.timeout(),
        target.device(),
        abilities,
        Set.of("password"),
        target.settingKinds(),
        target.shield(),
        target.expiry(),
        target.shared());
  }

  void commit(Plan... plans) {
    sim.repository().commit(List.of(plans));
    runSeconds(8);
  }

  List<String> held(PlanName plan) {
    return sim.state(plan).orElseThrow().sync().held().stream().map(Finding::message).toList();
  }

  List<String> held() {
    return held(PlanTemplate.PLAN);
  }

  Reply approve() {
    Reply reply = submit(Command.Approve.ANY_COMMIT);
    runSeconds(5);
    return reply;
  }
}
