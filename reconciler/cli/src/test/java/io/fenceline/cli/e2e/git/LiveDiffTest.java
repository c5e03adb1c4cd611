package io.fenceline.cli.e2e.git;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.fenceline.cli.command.CommandRun;
import io.fenceline.cli.command.GitClone;
import io.fenceline.cli.command.TestCluster;
import io.fenceline.cli.view.Exit;
import io.fenceline.model.access.TokenRole;
import io.fenceline.review.LiveState;
import io.fenceline.server.auth.TokenFile;
import io.fenceline.server.wiring.NodeServer;
import java.io.ByteArrayOutputStream;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.SocketTimeoutException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Map;
import java.util.stream.Stream;
import java.util.zip.ZipEntry;
import java.util.zip.ZipOutputStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import tools.jackson.databind.JsonNode;

/** {@code fenceline diff --server}, with a viewer's token and a real node. */
class LiveDiffTest {
  private static final String FILE = "plans/erp.yaml";

  @TempDir Path directory;
  private TestCluster cluster;
  private NodeServer node;
  private GitClone clone;
  private String viewer;

  @BeforeEach
  void start() throws Exception {
    cluster = new TestCluster(directory);
    viewer = new TokenFile(directory.resolve("tokens")).create("ci", TokenRole.VIEWER);
    node = cluster.start("n1", "--secrets-dir=" + directory);
    cluster.awaitReady();
    clone = new GitClone(directory.resolve("repo")).on("change");
  }

  @AfterEach
  void stop() {
    cluster.close();
  }

  @Test
  void aMoveIsListedStepByStepUntilItGoesStale() throws Exception {
    clone.commit(FILE, TestCluster.PLAN + "move: {to: dc2, from_generation: 1}\n");

    assertThat(diff().expect(Exit.NO).out())
        .containsSubsequence(
            "with the live state",
            "Dangers:",
            "erp moves from dc1 to dc2 when this is merged",
            "Now ACTIVE on dc1 at generation 1.",
            "Data at risk: ",
            "Afterwards it could fail over.",
            "1. revoke the plan at generation 2",
            "2. fence dc1/db",
            "3. grant the plan to dc2",
            "4. unfence dc2/db");
    assertThat(cluster.runLine("status erp -o json").json().path("generation").asInt())
        .isEqualTo(1);

    cluster.runLine("failover erp --to dc2 --planned").expect(Exit.DONE);
    cluster.awaitReady();
    cluster.runLine("failover erp --to dc1 --planned").expect(Exit.DONE);

    JsonNode review = diff("-o", "json").expect(Exit.NO).json();
    assertThat(review.at("/plans/0/live/move/fate").asString()).isEqualTo("STALE");
    assertThat(review.path("dangers").findValuesAsString("message"))
        .containsExactly(
            "would not move to dc2: the move is stale, because the plan is at generation 3");
  }

  @Test
  void aHoldIsShownWithItsWayOut() throws Exception {
    cluster.createFlagFile("dc1.dark");
    cluster.runLine("failover erp --to dc2 --attest dc1 --reason dark").expect(Exit.DONE);
    clone.commit(FILE, TestCluster.PLAN.replace("[dc1, db]", "[dc1, other]"));

    assertThat(diff().expect(Exit.NO).out())
        .contains(
            "The change would be held.",
            "it points dc1/db at another device while dc1 may be active. Next: fenceline approve erp",
            "Afterwards it could not fail over, and it cannot now either.",
            "dc1 owes a fence");
  }

  @Test
  void anOrphanThatComesBackIsComparedWithThePlanInForce() throws Exception {
    clone.on("main").delete(FILE);
    cluster.awaitOutput("history erp", "ORPHANED");
    clone.on("back").commit(FILE, TestCluster.PLAN + "retired: true\n");

    assertThat(diff("-o", "json").expect(Exit.NO).json().path("dangers").findValuesAsString("code"))
        .containsExactly("ENDS_ENFORCEMENT");

    clone.commit(FILE, TestCluster.PLAN.replaceAll(".*role: shield.*\n", ""));

    assertThat(diff("-o", "json").expect(Exit.NO).json().path("dangers").findValuesAsString("code"))
        .containsExactly("WEAKENS_SHIELD", "WEAKENS_SHIELD");
  }

  @Test
  void whatOnlyTheNodeWouldRefuseIsInvalid() throws Exception {
    clone.commit(FILE, TestCluster.PLAN.replace("name: erp", "name: renamed"));

    diff("--offline").expect(Exit.NO);
    assertThat(diff().expect(Exit.COULD_NOT_RUN).out())
        .contains(
            "this device belongs to plan erp, which is still enforced",
            "node n1 would refuse them");
  }

  @Test
  void nothingInAPullRequestIsRunReadOrContacted() throws Exception {
    Path program = Files.writeString(directory.resolve("tell"), "#!/bin/sh\n: >\"$0.ran\"\n");
    Files.setPosixFilePermissions(program, PosixFilePermissions.fromString("rwx------"));
    Files.writeString(directory.resolve("bmc"), "hunter2");
    try (ServerSocket trap = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      String targets =
          """
          - {name: db, driver: exec, with: {command: tell}}
                - name: host
                  driver: redfish
                  with: {url: "https://127.0.0.1:%d", username: u, password: {secret: bmc}}
          """
              .formatted(trap.getLocalPort());
      clone.commit(
          FILE,
          TestCluster.PLAN.replace(
                  "- {name: db, driver: exec, with: {command: switch, args: [dc2, db]}}\n", targets)
              + "move: {to: dc2, from_generation: 1}\n");

      assertThat(diff().expect(Exit.NO).out())
          .contains("dc2/host names the secret bmc", "The move to dc2 would be refused")
          .doesNotContain("hunter2");
      // With no secret in it, the change is not held, and the dry run goes through it.
      clone.commit(
          FILE,
          TestCluster.PLAN.replace("{command: switch, args: [dc2, db]}", "{command: tell}")
              + "move: {to: dc2, from_generation: 1}\n");
      assertThat(diff().expect(Exit.NO).out())
          .contains("the new settings of dc2/db work", "a commit chose the fences of dc2");
      // Any call that the dry run had caused would have been made before this one.
      cluster.runLine("check erp --site dc2").expect(Exit.DONE);

      assertThat(directory.resolve("tell.ran")).doesNotExist();
      trap.setSoTimeout(1);
      assertThatThrownBy(trap::accept).isInstanceOf(SocketTimeoutException.class);
    }
  }

  @Test
  void withNoNodeTheRestIsShownAndTheCommandFails() throws Exception {
    clone.commit(FILE, TestCluster.PLAN + "description: new\n");
    node.close();

    CommandRun run = diff().expect(Exit.COULD_NOT_RUN);

    assertThat(run.out()).contains("The live state could not be read", "\"\" -> \"new\"");
    assertThat(run.err()).contains("no live state: no node answers");
  }

  @Test
  void theRouteRefusesWhatItCannotTrustAndLeavesNoFile() throws Exception {
    assertThat(post("nobody", zip(TestCluster.PLAN)).statusCode()).isEqualTo(401);
    assertThat(post(viewer, "{}".getBytes(UTF_8)).body()).contains("must be a zip archive");
    assertThat(post(viewer, zip("#".repeat(5 << 20))).body()).contains("larger than 4 MiB");
    assertThat(post(viewer, zip(TestCluster.PLAN)).body()).contains("\"errors\":[],\"plans\":[]");

    try (Stream<Path> files = Files.list(directory.resolve("n1"))) {
      assertThat(files).noneMatch(file -> file.toString().endsWith(".tmp"));
    }
  }

  private CommandRun diff(String... more) {
    return CommandRun.of(
        Map.of("FENCELINE_TOKEN", viewer),
        Stream.concat(
                Stream.of(
                    "diff", "--repo=" + clone.directory(), "--base=main", "--server=" + node.url()),
                Stream.of(more))
            .toArray(String[]::new));
  }

  private static byte[] zip(String plan) throws Exception {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    try (ZipOutputStream zip = new ZipOutputStream(bytes)) {
      zip.putNextEntry(new ZipEntry(FILE));
      zip.write(plan.getBytes(UTF_8));
    }
    return bytes.toByteArray();
  }

  private HttpResponse<String> post(String token, byte[] body) throws Exception {
    return HttpClient.newHttpClient()
        .send(
            HttpRequest.newBuilder(URI.create(node.url() + LiveState.ROUTE))
                .version(HttpClient.Version.HTTP_1_1)
                .header("Authorization", "Bearer " + token)
                .POST(HttpRequest.BodyPublishers.ofByteArray(body))
                .build(),
            HttpResponse.BodyHandlers.ofString());
  }
}
