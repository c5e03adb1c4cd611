package io.fenceline.plans.document;

import io.fenceline.driver.Layer;
import io.fenceline.model.plan.ClientRoute;
import io.fenceline.model.plan.FailoverPolicy;
import io.fenceline.model.plan.Fencing;
import io.fenceline.model.plan.Generation;
import io.fenceline.model.plan.MaxLoss;
import io.fenceline.model.plan.Move;
import io.fenceline.model.plan.NodeName;
import io.fenceline.model.plan.Plan;
import io.fenceline.model.plan.PlanName;
import io.fenceline.model.plan.SelfFence;
import io.fenceline.model.plan.SiteName;
import io.fenceline.model.plan.Target;
import io.fenceline.model.plan.TargetName;
import io.fenceline.plans.files.RepositoryLimits;
import io.fenceline.plans.schema.DocumentProblems;
import io.fenceline.plans.schema.YamlField;
import io.fenceline.plans.yaml.SourcePosition;
import io.fenceline.plans.yaml.SourceProblem;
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
 * @param plan null if the document or something that it uses has a problem
 * @param claims the devices of the targets that could be read, even if {@code plan} is null
 * @param maxLossAt where it sets {@code max_loss_seconds}, if it does
 * @param templateProblems the problems whose position is inside its template
 */
public record ParsedPlan(
    PlanName name,
    SourcePosition at,
    @Nullable Plan plan,
    boolean retired,
    List<DeviceClaim> claims,
    List<RouteClaim> routes,
    List<Dependency> dependencies,
    @Nullable SourcePosition maxLossAt,
    @Nullable TemplateDefinition template,
    List<SourceProblem> templateProblems) {
  /**
   * A target's use of a device. For a dead-man switch, that is the device which contains it.
   *
   * @param shareable whether it is a power fence or dead-man switch, which a Device could share
   * @param shared the name of the Device that it comes from, if any
   */
  public record DeviceClaim(
      String device,
      boolean deadman,
      boolean shareable,
      @Nullable String shared,
      DeviceLocation location,
      TargetName target,
      SourcePosition at) {}

  /** A route, and where it was written. */
  public record RouteClaim(ClientRoute route, SourcePosition at) {}

  /** The site and node at which a device is used. */
  public record DeviceLocation(SiteName site, NodeName node) {
    @Override
    public String toString() {
      return "site " + site + " on node " + node;
    }
  }

  /** One item of {@code depends_on}. */
  public record Dependency(PlanName plan, SourcePosition at) {}

  /** Bounds memory, since thousands of plans may extend one broken template. */
  private static final int MAX_TEMPLATE_PROBLEMS = 20;

  private static final int MAX_SITES_READ = 64;

  /** Reads a document that has been through its schema; nothing if it has no usable name. */
  static Optional<ParsedPlan> read(
      YamlField document,
      @Nullable TemplateDefinition template,
      TargetReader targets,
      DocumentProblems errors) {
    Optional<String> name = document.get("name").text();
    Map<String, YamlField> written = document.get("sites").entries();
    // The schema has already refused this many sites, and comparing every pair would be slow.
    List<ParsedSite> sites =
        written.size() > MAX_SITES_READ
            ? List.of()
            : written.entrySet().stream()
                .map(
                    site ->
                        ParsedSite.read(
                            name.orElse(""),
                            new SiteName(SourceProblem.shorten(site.getKey())),
                            site.getValue(),
                            targets,
                            !document.get("routes").items().isEmpty()))
                .toList();
    PlanRules.check(document, sites);

    ReplicationRules.check(document, sites);
    DrillRules.check(document, sites);
    ZoneRules.check(document, sites);
    NetworkRules.check(sites);
    DriverRules.check(sites);
    List<RouteReader.ParsedRoute> routes = targets.routes().read(document, sites);
    boolean whole = errors.list().isEmpty() && sites.stream().allMatch(ParsedSite::hasAllTargets);
    Plan plan = whole ? plan(document, sites, routes) : null;
    if (plan != null && PlanRenderer.sizeInBytes(plan) > RepositoryLimits.MAX_PLAN_BYTES) {
      document
          .get("name")
          .report(
              "with policies and defaults filled in, the plan is larger than %d KiB; shorten its settings and lists"
                  .formatted(RepositoryLimits.MAX_PLAN_BYTES >> 10));
    }
    YamlField maxLoss = document.get("failover").get("max_loss_seconds");
    YamlField retired = document.get("retired");
    boolean inForce = retired.isValid() && !retired.flag().orElse(false);
    List<SourceProblem> inherited =
        errors.list().stream()
            .filter(problem -> template != null && template.contains(problem.at()))
            .limit(MAX_TEMPLATE_PROBLEMS)
            .map(problem -> new SourceProblem(problem.at(), problem.message().intern()))
            .toList();
    return name.map(
        text ->
            new ParsedPlan(
                new PlanName(text),
                document.get("name").at(),
                plan,
                retired.flag().orElse(false),
                inForce ? claims(sites) : List.of(),
                inForce
                    ? routes.stream()
                        .map(each -> new RouteClaim(each.route(), each.field().at()))
                        .toList()
                    : List.of(),
                inForce ? dependencies(document) : List.of(),
                maxLoss.isPresent() ? maxLoss.at() : null,
                template,
                inherited));
  }

  /** A plan whose template is missing or invalid, so that only its name is known. */
  static Optional<ParsedPlan> nameOnly(YamlField document) {
    YamlField name = document.get("name");
    return name.text()
        .map(
            text ->
                new ParsedPlan(
                    new PlanName(text),
                    name.at(),
                    null,
                    false,
                    List.of(),
                    List.of(),
                    List.of(),
                    null,
                    null,
                    List.of()));
  }

  private static List<DeviceClaim> claims(List<ParsedSite> sites) {
    return sites.stream()
        .filter(site -> site.field().get("node").isValid())
        .flatMap(
            site -> {
              DeviceLocation location = new DeviceLocation(site.name(), site.site().node());
              return site.site().targets().stream()
                  .map(target -> claim(target, location, site.fieldOf(target)));
            })
        .toList();
  }

  private static DeviceClaim claim(Target target, DeviceLocation location, YamlField field) {
    return new DeviceClaim(
        DeadmanTargets.hostDevice(target.device()),
        target.isDeadman(),
        !target.isShield() && target.layer() == Layer.POWER,
        target.shared(),
        location,
        target.name(),
        target.isShared() ? field.get("device").at() : field.at());
  }

  private static List<Dependency> dependencies(YamlField document) {
    return document.get("depends_on").items().stream()
        .flatMap(
            item -> item.text().map(name -> new Dependency(new PlanName(name), item.at())).stream())
        .toList();
  }

  private static Plan plan(
      YamlField document, List<ParsedSite> sites, List<RouteReader.ParsedRoute> routes) {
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
        sites.stream().collect(Collectors.toMap(ParsedSite::name, ParsedSite::site)),
        fencing(document.get("fencing")),
        failover(document.get("failover")),
        document.get("shared_storage").flag().orElse(false),
        document.get("retired").flag().orElse(false),
        document.get("enforcement").choice(Plan.Enforcement.class).orElse(Plan.Enforcement.ENFORCE),
        document.get("move").isPresent() ? move(document.get("move")) : null,
        dependencies(document).stream().map(Dependency::plan).toList(),
        ReplicationRules.read(document.get("replication")),
        routes.stream().map(RouteReader.ParsedRoute::route).toList(),
        DrillRules.read(document.get("drill")),
        DrillRules.objectives(document.get("objectives")));
  }

  private static Fencing fencing(YamlField field) {
    return new Fencing(
        field.get("recheck_seconds").seconds().orElse(Fencing.DEFAULT.recheck()),
        field.get("retry_seconds").seconds().orElse(Fencing.DEFAULT.retry()),
        field.get("backoff_seconds").seconds().orElse(Fencing.DEFAULT.backoff()),
        field.get("on_drift").choice(Fencing.OnDrift.class).orElse(Fencing.DEFAULT.onDrift()),
        selfFence(field.get("self_fence")));
  }

  private static SelfFence selfFence(YamlField field) {
    return new SelfFence(
        field.get("enabled").flag().orElse(SelfFence.OFF.enabled()),
        field.get("after_seconds").seconds().orElse(SelfFence.OFF.after()),
        field.get("backs_failover").flag().orElse(SelfFence.OFF.backsFailover()));
  }

  static FailoverPolicy failover(YamlField field) {
    Duration detect = field.get("detect_seconds").seconds().orElse(FailoverPolicy.DEFAULT.detect());
    return new FailoverPolicy(
        field.get("automatic").flag().orElse(FailoverPolicy.DEFAULT.automatic()),
        detect,
        field.get("cooldown_seconds").seconds().orElse(FailoverPolicy.DEFAULT.cooldown()),
        field.get("max_lag_bytes").integer().orElse(FailoverPolicy.DEFAULT.maxLagBytes()),
        field.get("max_loss_seconds").seconds().orElse(MaxLoss.defaultFor(detect)));
  }

  private static Move move(YamlField field) {
    return new Move(
        new SiteName(field.get("to").text().orElseThrow()),
        new Generation(field.get("from_generation").integer().orElseThrow()),
        field.get("attempt").integer().orElse(1L).intValue());
  }
}
