package io.fenceline.plans;

import static io.fenceline.plans.TestRepositories.edit;
import static io.fenceline.plans.TestRepositories.only;
import static io.fenceline.plans.TestRepositories.onlyError;
import static io.fenceline.plans.TestRepositories.read;
import static io.fenceline.plans.TestRepositories.target;
import static io.fenceline.plans.TestRepositories.tree;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.fenceline.model.plan.Plan;
import io.fenceline.model.plan.SiteName;
import io.fenceline.plans.document.PlanRenderer;
import io.fenceline.plans.files.SourceFile;
import io.fenceline.plans.files.SourceTree;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class TemplatesTest {
  private static final String TEMPLATE =
      """
      apiVersion: fenceline/v1
      kind: PlanTemplate
      name: pair
      description: Not inherited.
      labels: {tier: gold, team: none}
      initial_owner: dc1
      sites:
        dc1:
          networks: [192.0.2.0/25]
          probe: {postgres: {user: probe}}
          targets:
            - {name: db, driver: postgres, with: {port: 5433}}
            - {name: host, device: bmc}
        dc2:
          targets:
            - {name: db, driver: postgres, with: {port: 5433}}
      fencing: {retry_seconds: 7, on_drift: fence}
      ---
      apiVersion: fenceline/v1
      kind: Device
      name: bmc
      driver: ipmi
      with: {host: bmc1, username: f, password: {secret: s}}
      """;

  private static String plan(String name) {
    return """
        ---
        apiVersion: fenceline/v1
        kind: AvailabilityPlan
        name: NAME
        extends: pair
        sites:
          dc1:
            probe: {postgres: {host: 192.0.2.1}}
            targets: [{name: db, with: {data_dir: /srv/NAME}}]
          dc2:
            targets: [{name: db, with: {data_dir: /srv/NAME}}]
        """
        .replace("NAME", name);
  }

  private static String many(int count) {
    return IntStream.range(0, count).mapToObj(i -> plan("p" + i)).collect(Collectors.joining());
  }

  @Test
  void mapsAreMergedTargetsByNameAndOtherListsReplaced() {
    String plan =
        edit(plan("one"), "  dc1:\n", "  dc1:\n    networks: [203.0.113.0/24]\n")
                .replaceFirst(
                    "targets: \\[", "targets: [{name: app, driver: exec, with: {command: a}}, ")
            + "labels: {team: erp}\nfencing: {retry_seconds: 9}\n";
    String writtenOut =
        """
        ---
        apiVersion: fenceline/v1
        kind: AvailabilityPlan
        name: one
        labels: {tier: gold, team: erp}
        initial_owner: dc1
        sites:
          dc1:
            networks: [203.0.113.0/24]
            probe: {postgres: {user: probe, host: 192.0.2.1}}
            targets:
              - {name: db, driver: postgres, with: {port: 5433, data_dir: /srv/one}}
              - {name: host, device: bmc}
              - {name: app, driver: exec, with: {command: a}}
          dc2:
            targets: [{name: db, driver: postgres, with: {port: 5433, data_dir: /srv/one}}]
        fencing: {retry_seconds: 9, on_drift: fence}
        """;
    ReadResult read = read(plan, TEMPLATE);
    assertThat(only(read)).isEqualTo(only(read(writtenOut, TEMPLATE)));
    String rendered = PlanRenderer.yaml(read.plans(), read.templates());
    assertThat(rendered).contains("---\n# from the template pair\napiVersion");
    assertThat(only(read(rendered, ""))).isEqualTo(only(read));
  }

  @Test
  void overridingAProbesConnectTimeoutKeepsTheTemplatesProbe() {
    String template =
        edit(TEMPLATE, "{postgres: {user: probe}}", "{postgres: {}, connect_seconds: 3}");
    String plan = edit(plan("one"), "{postgres: {host: 192.0.2.1}}", "{tcp: \"192.0.2.1:1\"}");

    assertThat(only(read(plan, template)).site(new SiteName("dc1")).probe().settings().values())
        .containsOnlyKeys("tcp", "connect_seconds");
  }

  @Test
  void anotherDriverDeviceOrKindOfProbeDropsTheTemplatesSettings() {
    String plan =
        edit(
            edit(plan("one"), "{postgres: {host: 192.0.2.1}}", "{tcp: \"192.0.2.1:1\"}"),
            "{name: db, with: {data_dir: /srv/one}}",
            "{name: db, device: bmc}, {name: host, driver: exec, with: {command: a}}");
    Plan read =
        only(
            read(
                edit(plan, "with: {data_dir: /srv/one}", "driver: exec, with: {command: b}"),
                TEMPLATE));
    assertThat(read.site(new SiteName("dc1")).probe().settings().values()).containsOnlyKeys("tcp");
    assertThat(target(read, "dc1", "db").shared()).isEqualTo("bmc");
    assertThat(target(read, "dc1", "host").isShared()).isFalse();
    assertThat(target(read, "dc2", "db").settings().values()).containsOnlyKeys("command");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          retry_seconds: 7   | retry_seconds: 0     | 17:26 | too small
          port: 5433         | prot: 5433           | 12:45 | did you mean "port"?
          driver: postgres   | driver: postgers     | 12:28 | did you mean "postgres"?
          device: bmc        | device: bmx          | 13:30 | there is no Device "bmx"
          device: bmc        | device: bmc, with: {} | 13:35 | sets only name
          name: host         | name: db             | 13:16 | already has a target of this name
          user: probe        | usr: probe           | 10:24 | did you mean "user"?
          192.0.2.0/25       | 192.0.2.1/25         | 9:16  | 192.0.2.0/25
          initial_owner: dc1 | extends: other       | 6:1   | cannot extend another
          initial_owner: dc1 | retired: true        | 6:1   | cannot retire plans
          initial_owner: dc1 | move: {to: dc2}      | 6:1   | a template cannot have one
          """)
  void aTemplatesOwnFaultIsReportedOnceWhetherOrNotItIsUsed(
      String from, String to, String place, String error) {
    for (int users : List.of(0, 3)) {
      assertThat(onlyError(read(many(users), edit(TEMPLATE, from, to))))
          .startsWith("policies/e.yaml:" + place + ": ")
          .contains(error)
          .doesNotContain("inherited");
    }
  }

  @Test
  void aFaultThatShowsInTheMergeIsReportedOnceAndNamesThePlans() {
    String template =
        edit(edit(TEMPLATE, "owner: dc1", "owner: dc3"), "      - {name: host, device: bmc}\n", "");
    assertThat(onlyError(read(plan("fine") + "initial_owner: dc1\n" + many(600), template)))
        .startsWith(
            "policies/e.yaml:6:16: as inherited by plan p0 (plans/p.yaml:16:7), p1, p2 and 597 more: the plan has no site \"dc3\"");
  }

  @Test
  void hardwareWrittenOutInATemplateIsOneErrorThatPointsToDevices() {
    String inline = "driver: ipmi, with: {host: bmc9, username: f, password: {secret: s}}";
    assertThat(onlyError(read(many(5), edit(TEMPLATE, "device: bmc", inline))))
        .startsWith("policies/e.yaml:13:9: as inherited by plan p1")
        .contains("kind: Device");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          extends: pair      | extends: piar    | 5:10 | there is no template "piar"; did you mean "pair"?
          extends: pair      | extends: [pair]  | 5:10 | is a list
          extends: pair      | extends: a/b     | 5:10 | not well formed
          extends: pair      | extneds: pair    | 5:1  | did you mean "extends"?
          data_dir: /srv/one | port: 1          | 9:26 | lacks "data_dir"
          name: db,          | name: db, level: 0, | 9:33 | too small
          '[{name: db,'      | '[{name: db, with: {data_dir: /a}}, {name: db, driver: postgres,' | 9:56 | already has a target
          """)
  void aPlansOwnMistakeIsReportedInThePlansFile(
      String from, String to, String place, String error) {
    assertThat(onlyError(read(edit(plan("one"), from, to), TEMPLATE)))
        .startsWith("plans/p.yaml:" + place + ": ")
        .contains(error);
  }

  @Test
  void aPlanIsReadAgainWhenItsTemplateOrDeviceChangesInALaterFile() throws IOException {
    PlanReader reader = new PlanReader(TestRepositories.DRIVERS);
    Function<String, SourceTree> with =
        template -> {
          SourceTree tree = new SourceTree();
          Map.of("plans/a.yaml", plan("one"), "plans/z.yaml", template)
              .forEach(
                  (path, text) ->
                      tree.add(
                          new SourceFile(path, text.length(), text, () -> text.getBytes(UTF_8))));
          return tree;
        };
    for (String template :
        List.of(
            TEMPLATE,
            edit(TEMPLATE, "5433", "5434"),
            edit(TEMPLATE, "owner: dc1", "owner: dc3"),
            TEMPLATE,
            edit(TEMPLATE, "bmc1", "bmc2"),
            "",
            TEMPLATE)) {
      assertThat(reader.read(with.apply(template), List.of()))
          .isEqualTo(
              new PlanReader(TestRepositories.DRIVERS).read(with.apply(template), List.of()));
    }
    only(reader.read(with.apply(TEMPLATE), List.of()));
  }

  @Test
  void whatTemplatesAndTheirDevicesExpandToIsCountedBeforeAnyPlanIsRead() {
    String large = "x".repeat(500_000);
    for (String word : List.of("gold", "bmc1")) {
      assertThat(onlyError(read(many(100), edit(TEMPLATE, word, large))))
          .contains("templates, Devices and policies expanded");
    }
  }

  @Test
  void oneFileFindsItsTemplateAndThatOnesDeviceInTheRepositoryOrBesideIt(@TempDir Path root)
      throws IOException {
    for (String folder : List.of("repo/plans", "loose")) {
      Path home = Files.createDirectories(root.resolve(folder));
      int device = TEMPLATE.indexOf("---");
      Files.writeString(home.resolve("a.yaml"), TEMPLATE.substring(device));
      Files.writeString(home.resolve("b.yaml"), "unrelated: {");
      Files.writeString(home.resolve("t.yml"), TEMPLATE.substring(0, device));
      Path file = Files.writeString(home.resolve("p.yaml"), plan("one") + "depends_on: [other]\n");
      assertThat(
              target(only(PlanDirectory.read(file, TestRepositories.DRIVERS)), "dc1", "host")
                  .shared())
          .isEqualTo("bmc");
      assertThat(PlanDirectory.read(home.resolve("t.yml"), TestRepositories.DRIVERS).errors())
          .isEmpty();
      Files.delete(home.resolve("a.yaml"));
      assertThat(onlyError(PlanDirectory.read(file, TestRepositories.DRIVERS)))
          .contains("t.yml:13:30: there is no Device \"bmc\"");
    }
  }
}
