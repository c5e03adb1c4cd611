package io.fenceline.review;

import io.fenceline.model.plan.Plan;
import io.fenceline.model.plan.PlanName;
import io.fenceline.model.plan.Site;
import io.fenceline.model.plan.Target;
import io.fenceline.plans.document.TemplateSource;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import tools.jackson.databind.json.JsonMapper;

/** Traces a plan's changes to the templates and Devices whose edits they come from. */
final class ChangeOrigins {
  private final Map<PlanName, TemplateSource> before;
  private final Map<PlanName, TemplateSource> after;
  private final Map<String, List<String>> editedPaths = new HashMap<>();

  ChangeOrigins(Map<PlanName, TemplateSource> before, Map<PlanName, TemplateSource> after) {
    this.before = before;
    this.after = after;
  }

  /** Such as "template pair" and "Device bmc1". */
  List<String> of(Plan was, Plan is, List<FieldChange> changes) {
    Map<String, String> devices = devicesByPath(is);
    devices.entrySet().retainAll(devicesByPath(was).entrySet());
    Set<String> origins = new LinkedHashSet<>();
    for (FieldChange change : changes) {
      template(is.name(), change.path())
          .or(() -> device(devices, change.path()))
          .ifPresent(origins::add);
    }
    return List.copyOf(origins);
  }

  private static Map<String, String> devicesByPath(Plan plan) {
    Map<String, String> devices = new HashMap<>();
    for (Site site : plan.sites().values()) {
      for (Target target : site.targets()) {
        String shared = target.shared();
        if (shared != null) {
          devices.put("sites." + site.name() + ".targets." + target.name() + ".", shared);
        }
      }
    }
    return devices;
  }

  /** A plan sets {@code level} and {@code required} itself, so those never come from the Device. */
  private static Optional<String> device(Map<String, String> devices, String path) {
    return devices.entrySet().stream()
        .filter(use -> path.startsWith(use.getKey()))
        .filter(use -> !Set.of("level", "required").contains(path.substring(use.getKey().length())))
        .map(use -> "Device " + use.getValue())
        .findFirst();
  }

  private Optional<String> template(PlanName plan, String path) {
    TemplateSource was = before.get(plan);
    TemplateSource is = after.get(plan);
    if (was == null || is == null || !was.template().equals(is.template())) {
      return Optional.empty();
    }
    return editedPaths.computeIfAbsent(is.template(), unused -> edits(was, is)).stream()
        .filter(edited -> isWithin(path, edited) || isWithin(edited, path))
        .map(edited -> "template " + is.template())
        .findFirst();
  }

  /**
   * The paths edited in a template. If a target names another policy or Device, any of its fields
   * may change, so the whole target counts as edited.
   */
  private static List<String> edits(TemplateSource was, TemplateSource is) {
    JsonMapper json = JsonMapper.shared();
    return FieldChange.betweenDocuments(
            json.valueToTree(was.fields()), json.valueToTree(is.fields()))
        .stream()
        .map(change -> change.path().replaceFirst("^(sites\\..*)\\.(policy|device)$", "$1"))
        .toList();
  }

  private static boolean isWithin(String path, String outer) {
    return path.equals(outer) || path.startsWith(outer + ".");
  }
}
