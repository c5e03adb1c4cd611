package io.fenceline.cli.command;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

class ValidateAndRenderTest {
  private static final Path EXAMPLE =
      Path.of(System.getProperty("fenceline.root"), "plans-example-repo");

  @TempDir Path dir;

  private static CommandRun run(Object... args) {
    return CommandRun.of(Map.of(), Arrays.stream(args).map(String::valueOf).toArray(String[]::new));
  }

  private Path write(String path, String text) throws IOException {
    Files.createDirectories(dir.resolve(path).getParent());
    return Files.writeString(dir.resolve(path), text);
  }

  @Test
  void theExampleRepositoryIsValid() {
    CommandRun run = run("validate", EXAMPLE, "--output", "json");
    assertThat(run.exit()).as(run.out()).isZero();
    assertThat(
            JsonMapper.shared()
                .readTree(run.out())
                .path("plans")
                .valueStream()
                .map(JsonNode::asString))
        .contains("erp-db", "orders-db");
  }

  @Test
  void theDriversExamplePlansAreValid() {
    CommandRun run = run("validate", EXAMPLE.resolve("examples"), "--output", "json");
    assertThat(run.exit()).as(run.out()).isZero();
    assertThat(JsonMapper.shared().readTree(run.out()).path("plans")).isNotEmpty();
  }

  @Test
  void oneFileFindsItsPoliciesAndIgnoresItsNeighbours() throws IOException {
    Path plan = write("plans/team/erp.yml", Files.readString(EXAMPLE.resolve("plans/erp-db.yaml")));
    write("plans/broken.yaml", "[");
    assertThat(run("validate", plan).err())
        .startsWith(plan + ":")
        .contains("no policy \"postgres-edge\"");

    String policy = Files.readString(EXAMPLE.resolve("policies/postgres-edge.yaml"));
    write("policies/edge.yaml", policy + "prots: []\n");
    assertThat(run("validate", plan).err()).startsWith("policies/edge.yaml:").hasLineCount(1);

    write("policies/edge.yaml", policy);
    assertThat(run("validate", plan)).isEqualTo(new CommandRun(0, "1 plan is valid\n", ""));
  }

  @Test
  void whatIsRenderedValidates() throws IOException {
    CommandRun rendered = run("render", EXAMPLE);
    assertThat(rendered.out())
        .contains(
            "timeout_seconds: 20",
            "edge-shield",
            "# from the template",
            "/srv/orders",
            "shop1-bmc.example.com");
    assertThat(run("render", write("all.yaml", rendered.out())))
        .isEqualTo(
            new CommandRun(
                0, rendered.out().replace("# from the template shop-postgres\n", ""), ""));
    assertThat(
            JsonMapper.shared()
                .readTree(run("render", EXAMPLE, "--output", "json").out())
                .at("/plans/0/kind")
                .asString())
        .isEqualTo("AvailabilityPlan");
  }

  @Test
  void invalidPlansExitWithOneAndRenderNothing() throws IOException {
    write("plans/a.yaml", "\nkind: Plan\n");
    write("plans/notes.txt", "not YAML: [");
    CommandRun run = run("render", dir);
    assertThat(run).extracting(CommandRun::exit, CommandRun::out).containsExactly(1, "");
    assertThat(run.err()).startsWith("plans/a.yaml:2:7: ").hasLineCount(1);
    JsonNode json = JsonMapper.shared().readTree(run("validate", dir, "--output", "json").out());
    assertThat(json.path("valid").asBoolean()).isFalse();
    assertThat(json.at("/errors/0/column").asInt()).isEqualTo(7);
  }

  @Test
  void linksAreRefusedAsTheServerWould() throws IOException {
    write("plans/vendored/.git", "gitdir: elsewhere");
    Files.createSymbolicLink(dir.resolve("plans/link.yaml"), EXAMPLE.resolve("plans/erp-db.yaml"));
    assertThat(run("validate", dir).err())
        .contains(
            "plans/link.yaml:1:1: this is a symbolic link",
            "plans/vendored:1:1: this is a submodule");
  }

  @Test
  void aSubmoduleThatWasNeverFetchedIsRefusedToo() throws IOException {
    write(".gitmodules", "[submodule \"shared\"]\n\tpath = ops/plans/shared\n\turl = ../shared\n");
    Files.createDirectories(dir.resolve("ops/plans/shared"));
    Files.createDirectories(dir.resolve("ops/plans/empty"));
    assertThat(run("validate", dir.resolve("ops")).err())
        .startsWith("plans/shared:1:1: this is a submodule")
        .hasLineCount(1);
  }

  @Test
  void aLinkedFolderIsRefusedToo() throws IOException {
    Files.createSymbolicLink(dir.resolve("plans"), EXAMPLE.resolve("plans"));
    assertThat(run("validate", dir).err()).startsWith("plans:1:1: this is a symbolic link");
  }

  @Test
  void aDirectoryWithNoPlansFolderExitsWithTwo() {
    assertThat(run("validate", dir))
        .matches(run -> run.exit() == 2 && run.err().contains("no plans/ folder"));
    assertThat(run("validate", dir.resolve("none")))
        .matches(run -> run.exit() == 2 && run.err().contains("does not exist"));
    assertThat(run("validate", EXAMPLE, "--output", "xml").exit()).isEqualTo(2);
  }
}
