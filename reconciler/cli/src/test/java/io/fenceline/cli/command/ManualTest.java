package io.fenceline.cli.command;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import picocli.CommandLine;

/** Holds the manual's plans, commands and links to the product. */
class ManualTest {
  private static final Path ROOT = Path.of(System.getProperty("fenceline.root")).normalize();
  private static final Pattern BLOCK = Pattern.compile("(?ms)^ *```(\\w*)\\n(.*?)^ *```$");
  private static final Pattern WRITTEN_FILE =
      Pattern.compile("(?ms)\\.yaml <<'?EOF'?\\n(.*?)^EOF$");
  private static final Pattern LINK =
      Pattern.compile("\\]\\((?![a-z]+:)([^)#\\s]*)(?:#([^)\\s]*))?\\)");
  private static final Pattern COMMAND =
      Pattern.compile("(?m)(?:^ *|\\$ |`)(?:bin/)?fenceline ([a-z][^`|#>;&)\\n]*)");
  private static final Pattern PLAN_FIELD =
      Pattern.compile("(?m)^(sites|fencing|failover|depends_on|move|enforcement):");
  private static final String HEAD =
      "apiVersion: fenceline/v1\nkind: AvailabilityPlan\nextends: rest\n";

  /** What a part of a plan leaves out. */
  private static final String REST =
      """
      apiVersion: fenceline/v1
      kind: PlanTemplate
      name: rest
      initial_owner: dc1
      sites:
        dc1:
          networks: [192.0.2.0/25]
          replicas: [192.0.2.11]
          targets: [{name: rest, driver: exec, with: {command: rest}}]
        dc2:
          networks: [198.51.100.0/25]
          replicas: [198.51.100.11]
          targets: [{name: rest, driver: exec, with: {command: rest}}]
      """;

  private static final String DEPENDENCY =
      """
      apiVersion: fenceline/v1
      kind: AvailabilityPlan
      name: erp-db
      initial_owner: a
      sites:
        a: &site {targets: [{name: db, driver: exec, with: {command: db}}]}
        b: *site
      """;

  static List<String> pages() throws IOException {
    try (Stream<Path> docs = Files.walk(ROOT.resolve("docs"))) {
      return Stream.concat(
              Stream.of("README.md", "CHANGELOG.md", "plans-example-repo/README.md"),
              docs.map(file -> ROOT.relativize(file).toString())
                  .filter(file -> file.endsWith(".md"))
                  .sorted())
          .toList();
    }
  }

  /** Whole documents, parts of plans and lists of targets, each made into a repository. */
  static List<Arguments> plans() throws IOException {
    List<Arguments> plans = new ArrayList<>();
    for (String page : pages()) {
      List<String> blocks = yamlOf(page);
      for (String yaml : blocks) {
        List<String> documents = new ArrayList<>();
        if (yaml.contains("apiVersion: fenceline/")) {
          documents.add(yaml);
          blocks.stream()
              .filter(other -> !other.equals(yaml) && other.contains("kind: Device"))
              .forEach(documents::add);
        } else if (yaml.startsWith("- ") && yaml.matches("(?s).*\\b(driver|policy|device):.*")) {
          documents.addAll(
              List.of(REST, HEAD + "name: part\nsites:\n  dc1:\n    targets:\n" + yaml.indent(6)));
        } else if (PLAN_FIELD.matcher(yaml).find()) {
          documents.addAll(
              List.of(
                  REST,
                  HEAD + (yaml.startsWith("name:") ? "" : "name: part\n") + yaml,
                  DEPENDENCY));
        }
        if (!documents.isEmpty()) {
          plans.add(Arguments.of(page, String.join("---\n", documents)));
        }
      }
    }
    return plans;
  }

  @ParameterizedTest(name = "{index}: {0}")
  @MethodSource("plans")
  void everyPlanValidates(String page, String yaml, @TempDir Path repository) throws IOException {
    Files.writeString(
        Files.createDirectory(repository.resolve("plans")).resolve("page.yaml"), yaml);
    CommandRun run = CommandRun.of(Map.of(), "validate", repository.toString());
    assertThat(run.exit()).as("%s:%n%s%s", page, yaml, run.err()).isZero();
  }

  @Test
  void everyCommandAndFlagExists() throws IOException {
    CommandLine main = Main.parser(Map.of());
    List<String> unknown = new ArrayList<>();
    for (String page : pages()) {
      for (MatchResult line : COMMAND.matcher(read(page).replace("\\\n", " ")).results().toList()) {
        CommandLine command = main;
        for (String word : line.group(1).replaceFirst(" -- .*", "").split("[ =\\[\\]\\\\]+", -1)) {
          if (command.getSubcommands().containsKey(word)) {
            command = command.getSubcommands().get(word);
          } else if (command.equals(main)
              || (word.startsWith("--") && command.getCommandSpec().findOption(word) == null)) {
            unknown.add(page + ": " + word + " in " + line.group());
          }
        }
      }
    }
    assertThat(unknown).isEmpty();
  }

  @ParameterizedTest
  @MethodSource("pages")
  void everyRelativeLinkLeadsSomewhere(String page) throws IOException {
    List<String> broken = new ArrayList<>();
    for (MatchResult link : LINK.matcher(prose(page)).results().toList()) {
      Path target =
          link.group(1).isEmpty()
              ? ROOT.resolve(page)
              : ROOT.resolve(page).resolveSibling(link.group(1));
      if (!Files.exists(target)
          || (link.group(2) != null && !anchors(target.toString()).contains(link.group(2)))) {
        broken.add(link.group());
      }
    }
    assertThat(broken).as(page).isEmpty();
  }

  @Test
  void theIndexListsEveryPage() throws IOException {
    assertThat(LINK.matcher(read("docs/README.md")).results().map(link -> "docs/" + link.group(1)))
        .as("the pages that docs/README.md links to")
        .containsAll(
            pages().stream().filter(page -> page.matches("docs/(?!README|examples/).+")).toList());
  }

  private static List<String> yamlOf(String page) throws IOException {
    return BLOCK
        .matcher(read(page))
        .results()
        .flatMap(
            block ->
                block.group(1).equals("yaml")
                    ? Stream.of(block.group(2).stripTrailing().stripIndent() + "\n")
                    : WRITTEN_FILE
                        .matcher(block.group(2))
                        .results()
                        .map(
                            file ->
                                file.group(1)
                                    .replaceAll("\\$BMC\\d", "ab".repeat(32))
                                    .replaceAll("\\$[A-Z]+", "/srv")))
        .toList();
  }

  /** As forges make them of headings. */
  private static List<String> anchors(String page) throws IOException {
    return prose(page)
        .lines()
        .filter(line -> line.matches("#+ .*"))
        .map(
            line ->
                line.replaceFirst("#+ ", "")
                    .toLowerCase(Locale.ROOT)
                    .replaceAll("[^\\w\\- ]", "")
                    .replace(' ', '-'))
        .toList();
  }

  private static String prose(String page) throws IOException {
    return BLOCK.matcher(read(page)).replaceAll("");
  }

  private static String read(String page) throws IOException {
    return Files.readString(ROOT.resolve(page));
  }
}
