package io.fenceline.plans.document;

import io.fenceline.driver.Description;
import io.fenceline.model.plan.NodeName;
import io.fenceline.model.plan.Site;
import io.fenceline.model.plan.SiteName;
import io.fenceline.model.plan.Target;
import io.fenceline.model.plan.TargetName;
import io.fenceline.plans.schema.YamlField;
import io.fenceline.plans.yaml.SourcePosition;
import io.fenceline.plans.yaml.SourceProblem;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;

/**
 * As much of a site as could be read, beside the fields that it came from.
 *
 * @param site holds only the parts that have no problem
 */
record ParsedSite(
    Site site,
    YamlField field,
    Map<TargetName, YamlField> targetFields,
    Map<TargetName, Description> descriptions,
    List<NetworkField> networks,
    List<NetworkField> replicas) {
  /** A network and where it was written. */
  record NetworkField(IpNetwork network, YamlField field) {}

  static ParsedSite read(
      String plan, SiteName name, YamlField field, TargetReader reader, boolean routed) {
    NodeName node = new NodeName(field.get("node").text().orElse(name.value()));
    List<Target> targets = new ArrayList<>();
    Map<TargetName, YamlField> targetFields = new HashMap<>();
    Map<TargetName, Description> descriptions = new HashMap<>();
    Map<String, SourcePosition> names = new HashMap<>();
    for (YamlField item : field.get("targets").items()) {
      Optional<TargetReader.DescribedTarget> found =
          reader.read(item, TargetReader.Scope.ofSite(plan, name, node));
      if (hasNewName(item, name + " already has a target", names) && found.isPresent()) {
        Target target = found.get().target();
        targets.add(target);
        targetFields.put(target.name(), item);
        descriptions.put(target.name(), found.get().description());
      }
    }
    List<NetworkField> networks = addresses(field.get("networks"));
    List<NetworkField> replicas = addresses(field.get("replicas"));
    Site site =
        new Site(
            name,
            node,
            networks.stream().map(each -> each.network().cidr()).distinct().toList(),
            replicas.stream().map(each -> each.network().shortest()).distinct().toList(),
            reader.probe(field.get("probe"), plan, name).orElse(null),
            targets,
            field.get("lease_gated").flag().orElse(false),
            List.of(),
            false,
            field.get("zone").text().orElse(name.value()),
            field.get("priority").integer().map(Long::intValue).orElse(Site.DEFAULT_PRIORITY),
            RouteReader.endpoint(field.get("endpoint"), descriptions.values(), routed));
    return new ParsedSite(site, field, targetFields, descriptions, networks, replicas);
  }

  /** Checks a template's site, to which each plan may add. */
  static void checkPartial(String name, YamlField field, TargetReader reader) {
    Map<String, SourcePosition> names = new HashMap<>();
    for (YamlField item : field.get("targets").items()) {
      if (hasNewName(item, SourceProblem.shorten(name) + " already has a target", names)) {
        reader.checkPartial(item);
      }
    }
    var unusedNetworks = addresses(field.get("networks"));
    var unusedReplicas = addresses(field.get("replicas"));
    reader.checkPartialProbe(field);
  }

  static boolean hasNewName(YamlField target, String whoHasOne, Map<String, SourcePosition> names) {
    YamlField name = target.get("name");
    SourcePosition first = name.text().map(text -> names.putIfAbsent(text, name.at())).orElse(null);
    if (first != null) {
      name.report("%s of this name, on line %d; rename one".formatted(whoHasOne, first.line()));
    }
    return first == null;
  }

  private static List<NetworkField> addresses(YamlField list) {
    return list.items().stream()
        .flatMap(
            item -> IpNetwork.read(item).map(network -> new NetworkField(network, item)).stream())
        .toList();
  }

  SiteName name() {
    return site.name();
  }

  YamlField fieldOf(Target target) {
    return Objects.requireNonNull(targetFields.get(target.name()));
  }

  Description descriptionOf(Target target) {
    return Objects.requireNonNull(descriptions.get(target.name()));
  }

  boolean hasAllTargets() {
    return field.get("targets").isValid()
        && site.targets().size() == field.get("targets").items().size();
  }

  boolean hasAllNetworks() {
    return field.get("networks").isValid()
        && networks.size() == field.get("networks").items().size();
  }
}
