package io.fenceline.plans;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.fenceline.model.plan.Plan;
import io.fenceline.plans.document.PlanRenderer;
import io.fenceline.plans.files.SourceTree;
import io.fenceline.plans.yaml.SourcePosition;
import io.fenceline.plans.yaml.SourceProblem;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.SplittableRandom;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

/** Whatever a file holds, the reader gives errors that have a place, or plans that keep. */
class PlanReaderFuzzTest {
  private static final String FILE = "plans/p.yaml";
  private static final String PASSWORD = "hunter2xyzzy";
  private static final int FAULTS_SHOWN = 8;
  private static final List<String> SAMPLES =
      List.of(
          TestRepositories.PLAN + "---\n" + TestRepositories.POLICY,
          TestRepositories.EVERY_FIELD,
          TestRepositories.estate(),
          TestRepositories.shipped().get(0) + "---\n" + TestRepositories.shipped().get(2),
          TestRepositories.shipped().get(1),
          TestRepositories.shipped().get(3));

  @Test
  void randomlyDamagedFilesNeverCrashTheReader() {
    fuzz(0, 600);
  }

  @Test
  @Tag("long")
  void manyMore() {
    fuzz(Integer.getInteger("fuzz.seed", 600), Integer.getInteger("fuzz.rounds", 50_000));
  }

  private static void fuzz(int firstSeed, int rounds) {
    List<String> faults = new ArrayList<>();
    int accepted = 0;
    for (int seed = firstSeed; seed < firstSeed + rounds && faults.size() < FAULTS_SHOWN; seed++) {
      byte[] file = damaged(seed);
      try {
        accepted += check(file) ? 1 : 0;
      } catch (RuntimeException | AssertionError e) {
        faults.add("seed %d: %s%n%s".formatted(seed, e, new String(file, UTF_8)));
      }
    }
    assertThat(faults).isEmpty();
    assertThat(accepted).as("accepted files").isBetween(rounds / 50, rounds / 2);
  }

  private static byte[] damaged(int seed) {
    // Random's first draws barely differ between neighbouring seeds.
    Mutations mutations = new Mutations(new Random(new SplittableRandom(seed).nextLong()));
    String sample = mutations.pick(SAMPLES);
    String careless = sample.replaceAll("\\{secret: [\\w-]+}", PASSWORD);
    return switch (seed % 6) {
      case 0 -> mutations.ofBytes(sample);
      case 1 -> mutations.ofBytes(careless);
      case 2 -> mutations.ofWords(sample);
      case 3 -> mutations.ofWords(careless);
      default -> mutations.ofTree(sample);
    };
  }

  /** Returns whether the file was accepted. */
  private static boolean check(byte[] file) {
    ReadResult result = read(file);
    for (SourceProblem problem : result.problems()) {
      assertThat(problem.toString())
          .matches("plans/p\\.yaml:\\d+:\\d+: .+; .+")
          .doesNotContain(PASSWORD);
      assertThat(isInside(file, problem.at())).as("the place of %s", problem).isTrue();
    }
    if (result.isValid()) {
      List<JsonNode> documents = documents(result.plans());
      ReadResult again = read(PlanRenderer.yaml(result.plans()).getBytes(UTF_8));
      assertThat(again.errors()).isEmpty();
      assertThat(documents(again.plans())).isEqualTo(documents);
    }
    return result.isValid();
  }

  private static ReadResult read(byte[] file) {
    SourceTree tree = new SourceTree();
    tree.add(TestRepositories.file(FILE, file));
    return TestRepositories.read(tree);
  }

  private static boolean isInside(byte[] file, SourcePosition at) {
    String[] lines = new String(file, UTF_8).split("\r\n|\r|\n", -1);
    return at.line() >= 1
        && at.line() <= lines.length
        && at.column() >= 1
        && at.column() <= lines[at.line() - 1].codePoints().count() + 1;
  }

  private static List<JsonNode> documents(List<Plan> plans) {
    return plans.stream().<JsonNode>map(PlanRenderer::expanded).toList();
  }
}
