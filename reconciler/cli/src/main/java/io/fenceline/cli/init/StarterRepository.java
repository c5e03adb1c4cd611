package io.fenceline.cli.init;

import io.fenceline.model.plan.PlanName;
import io.fenceline.plans.schema.DriverCatalog;
import io.fenceline.plans.schema.EditorSchemas;
import io.fenceline.support.TextFile;
import java.util.LinkedHashMap;
import java.util.Map;

/** The files that {@code fenceline init} writes. */
public final class StarterRepository {
  private StarterRepository() {}

  public static String planPath(PlanName plan) {
    return "plans/" + plan.value() + ".yaml";
  }

  /** The text of each file, by its path in the repository. */
  public static Map<String, String> files(
      PlanName plan, ForgeWorkflow workflow, DriverCatalog drivers) {
    Map<String, String> files = new LinkedHashMap<>();
    files.put("README.md", template("README.md", plan).replace("@WORKFLOW@", workflow.path()));
    files.put(planPath(plan), template("plan.yaml", plan));
    Map<String, String> schemas = new EditorSchemas(drivers).byName();
    for (String name : EditorSchemas.DOCUMENTS) {
      files.put("schema/" + name + ".schema.json", schemas.get(name) + "\n");
    }
    files.put(workflow.path(), workflow.text());
    return files;
  }

  private static String template(String name, PlanName plan) {
    return TextFile.bundled("starter/" + name).replace("@PLAN@", plan.value());
  }
}
