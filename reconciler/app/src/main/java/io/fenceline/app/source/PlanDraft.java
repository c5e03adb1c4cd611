package io.fenceline.app.source;

import io.fenceline.app.source.yaml.Position;
import io.fenceline.app.source.yaml.Problem;
import io.fenceline.core.plan.FailoverPolicy;
import io.fenceline.core.plan.Fencing;
import io.fenceline.core.plan.Generation;
import io.fenceline.core.plan.MaxLoss;
import io.fenceline.core.plan.Move;
import io.fenceline.core.plan.NodeName;
import io.fenceline.core.plan.Plan;
import io.fenceline.core.plan.PlanName;
import io.fenceline.core.plan.SelfFence;
import io.fenceline.core.plan.SiteName;
import io.fenceline.core.plan.Target;
import io.fenceline.core.plan.TargetName;
import io.fenceline.driver.Layer;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * An AvailabilityPlan document, reduced to what the checks across documents need.
 *
 * @param plan absent when the document or something that it uses has a problem
 * @param claims the devices that it holds, even then
 * @param maxLossAt where it sets {@code max_loss_seconds}, if it does
 * @param inherited its problems that lie in its template
 */
record PlanDraft(
    PlanName name,
    Position at,
    @Nullable Plan plan,
    boolean retired,
    List<Claim> claims,
    List<Dependency> dependencies,
    @Nullable Position maxLossAt,
    @Nullable Template template,
    List<Problem> inherited) {
  /**
   * A target's hold on its device or, for a dead-man switch, on the device that it is part of.
   *
   * @param shareable whether it could be a Device
   * @param shared the Device that it is
   */
  record Claim(
      String device,
      boolean deadman,
      boolean shareable,
      @Nullable String shared,
      Seat seat,
      TargetName target,
      Position at) {}

  /** Where a device stands. */
  record Seat(SiteName site, NodeName node) {
    @Override
    public String toString() {
      return "site " + site + " on node " + node;
    }
  }

  /** One item of {@code depends_on}. */
  record Dependency(PlanName plan, Position at) {}

  /** Thousands of plans may each keep theirs. */
  private static final int MOST_INHERITED = 20;

  private static final int MOST_SITES_READ = 64;

  /** Reads a document that has been through its schema; nothing if it has no usable name. */
  static Optional<PlanDraft> read(
      Field document, @Nullable Template template, TargetReader targets, Findings findings) {
    Optional<String> name = document.get("name").text();
    Map<String, Field> written = document.get("sites").entries();
    // The schema has refused so many, and comparing each with each would be slow.
    List<SiteDraft> sites =
        written.size() > MOST_SITES_READ
            ? List.of()
            : written.entrySet().stream()
                .map(
                    site ->
                        SiteDraft.read(
                            name.orElse(""),
                            new SiteName(Problem.shorten(site.getKey())),
                            site.getValue(),
                            targets))
                .toList();
    PlanRules.check(document, sites);
    SelfFenceRules.check(document.get("fencing").get("self_fence"), sites);
    NetworkRules.check(sites);
    DriverRules.check(sites);
    boolean whole =
        findings.problems().isEmpty() && sites.stream().allMatch(SiteDraft::hasAllTargets);
    Plan plan = whole ? plan(document, sites) : null;
    if (plan != null && PlanRenderer.size(plan) > Limits.PLAN_BYTES) {
      document
          .get("name")
          .report(
              "with policies and defaults filled in, the plan is larger than %d KiB; shorten its settings and lists"
                  .formatted(Limits.PLAN_BYTES >> 10));
    }
    Field maxLoss = document.get("failover").get("max_loss_seconds");
    Field retired = document.get("retired");
    boolean inForce = retired.isSound() && !retired.flag().orElse(false);
    List<Problem> inherited =
        findings.problems().stream()
            .filter(problem -> template != null && template.holds(problem.at()))
            .limit(MOST_INHERITED)
            .map(problem -> new Problem(problem.at(), problem.message().intern()))
            .toList();
    return name.map(
        text ->
            new PlanDraft(
                new PlanName(text),
                document.get("name").at(),
                plan,
                retired.flag().orElse(false),
                inForce ? claims(sites) : List.of(),
                inForce ? dependencies(document) : List.of(),
                maxLoss.isPresent() ? maxLoss.at() : null,
                template,
                inherited));
  }

  /** A plan whose template cannot be had, of which only the name is certain. */
  static Optional<PlanDraft> nameOnly(Field document) {
    Field name = document.get("name");
    return name.text()
        .map(
            text ->
                new PlanDraft(
                    new PlanName(text),
                    name.at(),
                    null,
                    false,
                    List.of(),
                    List.of(),
                    null,
                    null,
                    List.of()));
  }

  private static List<Claim> claims(List<SiteDraft> sites) {
    return sites.stream()
        .filter(site -> site.field().get("node").isSound())
        .flatMap(
            site -> {
              Seat seat = new Seat(site.name(), site.site().node());
              return site.site().targets().stream()
                  .map(target -> claim(target, seat, site.fieldOf(target)));
            })
        .toList();
  }

  private static Claim claim(Target target, Seat seat, Field field) {
    return new Claim(
        Switches.housing(target.device()),
        target.isDeadman(),
        !target.isShield() && target.layer() == Layer.POWER,
        target.shared(),
        seat,
        target.name(),
        target.isShared() ? field.get("device").at() : field.at());
  }

  private static List<Dependency> dependencies(Field document) {
    return document.get("depends_on").items().stream()
        .flatMap(
            item -> item.text().map(name -> new Dependency(new PlanName(name), item.at())).stream())
        .toList();
  }

  private static Plan plan(Field document, List<SiteDraft> sites) {
    Map<String, String> labels = new TreeMap<>();
    document
        .get("labels")
        .entries()
        .forEach((key, value) -> labels.put(key, value.text().orElseThrow()));
    return new Plan(
        new PlanName(document.get("name").text().orElseThrow()),
        document.get("description").text().orElse(""),
        labels,
        new SiteName(document.get("initial_owner").text().orElseThrow()),
        sites.stream().collect(Collectors.toMap(SiteDraft::name, SiteDraft::site)),
        fencing(document.get("fencing")),
        failover(document.get("failover")),
        document.get("shared_storage").flag().orElse(false),
        document.get("retired").flag().orElse(false),
        document.get("enforcement").choice(Plan.Enforcement.class).orElse(Plan.Enforcement.ENFORCE),
        document.get("move").isPresent() ? move(document.get("move")) : null,
        dependencies(document).stream().map(Dependency::plan).toList());
  }

  private static Fencing fencing(Field field) {
    return new Fencing(
        field.get("recheck_seconds").seconds().orElse(Fencing.DEFAULT.recheck()),
        field.get("retry_seconds").seconds().orElse(Fencing.DEFAULT.retry()),
        field.get("backoff_seconds").seconds().orElse(Fencing.DEFAULT.backoff()),
        field.get("on_drift").choice(Fencing.OnDrift.class).orElse(Fencing.DEFAULT.onDrift()),
        selfFence(field.get("self_fence")));
  }

  private static SelfFence selfFence(Field field) {
    return new SelfFence(
        field.get("enabled").flag().orElse(SelfFence.OFF.enabled()),
        field.get("after_seconds").seconds().orElse(SelfFence.OFF.after()),
        field.get("backs_failover").flag().orElse(SelfFence.OFF.backsFailover()));
  }

  static FailoverPolicy failover(Field field) {
    Duration detect = field.get("detect_seconds").seconds().orElse(FailoverPolicy.DEFAULT.detect());
    return new FailoverPolicy(
        field.get("automatic").flag().orElse(FailoverPolicy.DEFAULT.automatic()),
        detect,
        field.get("cooldown_seconds").seconds().orElse(FailoverPolicy.DEFAULT.cooldown()),
        field.get("max_lag_bytes").whole().orElse(FailoverPolicy.DEFAULT.maxLagBytes()),
        field.get("max_loss_seconds").seconds().orElse(MaxLoss.defaultFor(detect)));
  }

  private static Move move(Field field) {
    return new Move(
        new SiteName(field.get("to").text().orElseThrow()),
        new Generation(field.get("from_generation").whole().orElseThrow()),
        field.get("attempt").whole().orElse(1L).intValue());
  }
}
