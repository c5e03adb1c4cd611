package io.fenceline.app.source;

import io.fenceline.app.source.yaml.Position;
import io.fenceline.app.source.yaml.Problem;
import io.fenceline.core.plan.NodeName;
import io.fenceline.core.plan.Site;
import io.fenceline.core.plan.SiteName;
import io.fenceline.core.plan.Target;
import io.fenceline.core.plan.TargetName;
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
record SiteDraft(
    Site site,
    Field field,
    Map<TargetName, Field> targetFields,
    List<Located> networks,
    List<Located> replicas) {
  /** A network and where it was written. */
  record Located(Network network, Field field) {}

  static SiteDraft read(String plan, SiteName name, Field field, TargetReader reader) {
    NodeName node = new NodeName(field.get("node").text().orElse(name.value()));
    List<Target> targets = new ArrayList<>();
    Map<TargetName, Field> targetFields = new HashMap<>();
    Map<String, Position> names = new HashMap<>();
    for (Field item : field.get("targets").items()) {
      Optional<Target> target = reader.read(item, TargetReader.Home.ofSite(plan, name, node));
      if (hasNewName(item, name.value(), names) && target.isPresent()) {
        targets.add(target.get());
        targetFields.put(target.get().name(), item);
      }
    }
    List<Located> networks = addresses(field.get("networks"));
    List<Located> replicas = addresses(field.get("replicas"));
    Site site =
        new Site(
            name,
            node,
            networks.stream().map(each -> each.network().cidr()).distinct().toList(),
            replicas.stream().map(each -> each.network().shortest()).distinct().toList(),
            reader.probe(field.get("probe"), plan, name).orElse(null),
            targets,
            field.get("lease_gated").flag().orElse(false));
    return new SiteDraft(site, field, targetFields, networks, replicas);
  }

  /** Checks a template's site, to which each plan may add. */
  static void checkPartial(String name, Field field, TargetReader reader) {
    Map<String, Position> names = new HashMap<>();
    for (Field item : field.get("targets").items()) {
      if (hasNewName(item, Problem.shorten(name), names)) {
        reader.checkPartial(item);
      }
    }
    var unusedNetworks = addresses(field.get("networks"));
    var unusedReplicas = addresses(field.get("replicas"));
    reader.checkPartialProbe(field);
  }

  private static boolean hasNewName(Field target, String site, Map<String, Position> names) {
    Field name = target.get("name");
    Position first = name.text().map(text -> names.putIfAbsent(text, name.at())).orElse(null);
    if (first != null) {
      name.report(
          "%s already has a target of this name, on line %d; rename one"
              .formatted(site, first.line()));
    }
    return first == null;
  }

  private static List<Located> addresses(Field list) {
    return list.items().stream()
        .flatMap(item -> Network.read(item).map(network -> new Located(network, item)).stream())
        .toList();
  }

  SiteName name() {
    return site.name();
  }

  Field fieldOf(Target target) {
    return Objects.requireNonNull(targetFields.get(target.name()));
  }

  boolean hasAllTargets() {
    return field.get("targets").isSound()
        && site.targets().size() == field.get("targets").items().size();
  }

  boolean hasAllNetworks() {
    return field.get("networks").isSound()
        && networks.size() == field.get("networks").items().size();
  }
}
