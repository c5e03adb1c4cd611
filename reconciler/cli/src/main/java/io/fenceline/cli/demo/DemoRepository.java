package io.fenceline.cli.demo;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.fenceline.model.plan.NodeName;
import io.fenceline.plans.yaml.Yaml;
import io.fenceline.plans.yaml.YamlParser;
import io.fenceline.standins.site.StandInSite;
import io.fenceline.support.TextFile;
import io.fenceline.support.UserException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.eclipse.jgit.api.Git;
import org.eclipse.jgit.api.errors.GitAPIException;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;
import tools.jackson.dataformat.yaml.YAMLMapper;
import tools.jackson.dataformat.yaml.YAMLWriteFeature;

/** A Git repository with a copy of the example, its devices swapped for the stand-ins. */
final class DemoRepository {
  static final String PLAN_FILE = "plans/erp-db.yaml";
  private static final String POLICY_FILE = "policies/postgres-edge.yaml";
  private static final YAMLMapper YAML =
      YAMLMapper.builder()
          .enable(YAMLWriteFeature.MINIMIZE_QUOTES)
          .disable(YAMLWriteFeature.WRITE_DOC_START_MARKER)
          .build();

  private final Path directory;

  DemoRepository(Path directory) {
    this.directory = directory;
  }

  void create(NodeName node, List<StandInSite> sites) throws IOException {
    ObjectNode plan = example(PLAN_FILE);
    ObjectNode examples = plan.withObject("sites");
    ObjectNode localized = plan.putObject("sites");
    for (StandInSite site : sites) {
      localized.set(site.name(), localize(examples.withObject(site.name()), node, site));
    }
    plan.withObject("fencing")
        .put("recheck_seconds", 2)
        .put("retry_seconds", 1)
        .put("backoff_seconds", 2);
    ObjectNode policy = example(POLICY_FILE).put("driver", "exec");
    policy.putObject("with").put("command", StandInSite.SHIELD);
    write(PLAN_FILE, YAML.writeValueAsString(plan));
    write(POLICY_FILE, YAML.writeValueAsString(policy));
    commit("Describe the ERP database");
  }

  /** Commits one more line at the end of the plan. */
  void commitLine(String line, String message) throws IOException {
    write(PLAN_FILE, Files.readString(directory.resolve(PLAN_FILE)) + line + "\n");
    commit(message);
  }

  /** Replaces every address of the example site, so that the demo contacts only its stand-ins. */
  private static ObjectNode localize(ObjectNode example, NodeName node, StandInSite site) {
    example.put("node", node.value()).remove("probe");
    for (JsonNode each : example.path("targets")) {
      ObjectNode target = (ObjectNode) each;
      ObjectNode with = target.putObject("with");
      if (target.path("driver").asString("").equals("redfish")) {
        with.put("url", site.bmcUrl()).put("username", StandInSite.BMC_USER);
        with.putObject("password").put("secret", DemoEnvironment.bmcSecret(site.name()));
        continue;
      }
      if (!target.has("policy")) {
        target.put("driver", "exec");
        with.put("command", StandInSite.DATABASE);
      }
      with.putArray("args").add(site.directory().toString());
    }
    return example;
  }

  private static ObjectNode example(String file) {
    List<Yaml> documents = new ArrayList<>();
    YamlParser.parse(
        file,
        TextFile.bundled("plans-example-repo/" + file).getBytes(UTF_8),
        documents::add,
        problem -> {
          throw new UserException(problem.toString());
        });
    return (ObjectNode) tree(documents.get(0));
  }

  /** Keeps the keys in the order of the file, for whoever opens the copy. */
  private static JsonNode tree(Yaml value) {
    if (value instanceof Yaml.Mapping mapping) {
      ObjectNode object = YAML.createObjectNode();
      mapping.entries().forEach((key, entry) -> object.set(key, tree(entry.value())));
      return object;
    } else if (value instanceof Yaml.Sequence list) {
      return YAML.createArrayNode()
          .addAll(list.items().stream().map(DemoRepository::tree).toList());
    }
    return YAML.valueToTree(value.plain());
  }

  private void write(String file, String text) throws IOException {
    Files.createDirectories(directory.resolve(file).getParent());
    Files.writeString(directory.resolve(file), text);
  }

  private void commit(String message) throws IOException {
    try (Git git = Git.init().setDirectory(directory.toFile()).setInitialBranch("main").call()) {
      git.add().addFilepattern(".").call();
      git.commit()
          .setMessage(message)
          .setAuthor("Fenceline demo", "demo@example.com")
          .setCommitter("Fenceline demo", "demo@example.com")
          .call();
    } catch (GitAPIException e) {
      throw new IOException("cannot commit in " + directory + ": " + e.getMessage(), e);
    }
  }
}
