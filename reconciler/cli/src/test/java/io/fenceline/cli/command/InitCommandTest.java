package io.fenceline.cli.command;

import static org.assertj.core.api.Assertions.assertThat;

import io.fenceline.cli.view.Exit;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.JsonNode;

class InitCommandTest {
  private static final String SCHEMA_LINE = "# yaml-language-server: $schema=";

  @TempDir Path dir;

  private static CommandRun run(String... args) {
    return CommandRun.of(Map.of(), args);
  }

  @ParameterizedTest
  @ValueSource(strings = {"erp-db", "true", "1.10"})
  void theRepositoryValidatesAndOnlyObserves(String name) {
    String repository = dir.resolve("new/plans repo").toString();
    assertThat(run("init", repository, "--name", name).expect(Exit.DONE).out())
        .contains("plans/" + name + ".yaml", "fenceline validate");
    JsonNode plans = run("render", repository, "-o", "json").expect(Exit.DONE).json().path("plans");
    assertThat(plans).hasSize(1);
    assertThat(plans.at("/0/name").asString()).isEqualTo(name);
    assertThat(plans.at("/0/enforcement").asString()).isEqualTo("observe");
  }

  @Test
  void theSchemaLineLeadsToWhatTheSchemaCommandPrints() throws IOException {
    run("init", dir.toString()).expect(Exit.DONE);
    Path plan = dir.resolve("plans/my-db.yaml");
    String first = Files.readAllLines(plan).get(0);
    assertThat(first).startsWith(SCHEMA_LINE);
    assertThat(plan.resolveSibling(first.substring(SCHEMA_LINE.length())))
        .hasContent(run("schema").out());
    assertThat(dir.resolve("schema/shield-policy.schema.json"))
        .hasContent(run("schema", "shield-policy").out());
  }

  @ParameterizedTest
  @CsvSource({
    "'', .github/workflows/fenceline.yml, .github/workflows/fenceline.yml",
    "--forge=gitlab, .gitlab-ci.yml, .gitlab-ci.yml",
    "--forge=gitea, .gitea/workflows/fenceline.yml, .gitea/workflows/fenceline.yml",
    "--forge=forgejo, .forgejo/workflows/fenceline.yml, .gitea/workflows/fenceline.yml"
  })
  void theWorkflowIsTheExampleRepositorysOwn(String flag, String written, String example) {
    run("init", flag.isEmpty() ? "--" : flag, dir.toString()).expect(Exit.DONE);
    assertThat(dir.resolve(written))
        .hasSameBinaryContentAs(
            Path.of(System.getProperty("fenceline.root"), "plans-example-repo", example));
    assertThat(dir.toFile().list((parent, name) -> name.startsWith("."))).hasSize(1);
  }

  @Test
  void everythingInTheWayIsNamedAndNothingIsWritten() throws IOException {
    Path readme = Files.writeString(dir.resolve("README.md"), "mine");
    Path schema = Files.writeString(dir.resolve("schema"), "mine");
    Path plans = Files.createSymbolicLink(dir.resolve("plans"), Path.of("."));
    assertThat(run("init", dir.toString()).expect(Exit.NO).err())
        .hasLineCount(1)
        .contains(readme + ", " + plans + ", " + schema + ";");
    assertThat(dir.toFile().list()).containsExactlyInAnyOrder("README.md", "schema", "plans");
    assertThat(readme).hasContent("mine");
    assertThat(run("init", readme.toString()).expect(Exit.NO).err()).contains(readme + ";");
  }

  @Test
  void otherFilesMayBeThereAlready() throws IOException {
    Files.createDirectory(dir.resolve("plans"));
    Path notes = Files.writeString(dir.resolve("plans/notes.txt"), "mine");
    run("init", dir.toString()).expect(Exit.DONE);
    assertThat(notes).hasContent("mine");
  }

  @Test
  void aNameThatIsAPathIsRefused() {
    assertThat(run("init", dir.toString(), "--name", "../x").expect(Exit.COULD_NOT_RUN).err())
        .contains("must be a name");
    assertThat(dir).isEmptyDirectory();
  }
}
