package io.fenceline.cli;

import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.domain.JavaCodeUnit;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import io.fenceline.kernel.Draft;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;

/**
 * A method that is named as a question must be safe to ask twice, or not at all. One that asks for
 * device calls and says whether they have been answered is named {@code await...} instead.
 */
class QuestionsChangeNothingTest {
  private static final Pattern QUESTION =
      Pattern.compile("(is|are|was|has|can|may|must|should|would|needs|looks|missing)[A-Z].*");

  @Test
  void noQuestionInTheCoreWantsACallOrChangesTheDecision() {
    JavaClasses core =
        new ClassFileImporter()
            .withImportOption(ImportOption.Predefined.DO_NOT_INCLUDE_TESTS)
            .importPackages("io.fenceline.kernel", "io.fenceline.core");

    assertThat(questionsThatAct(core)).isEmpty();
  }

  @Test
  void aQuestionThatActsThroughAnotherMethodIsFound() {
    JavaClasses example = new ClassFileImporter().importClasses(Draft.class, Example.class);

    assertThat(questionsThatAct(example)).containsExactly("Example.isReady");
  }

  /** Walks from the methods of the draft that change it, back through all their callers. */
  private static List<String> questionsThatAct(JavaClasses classes) {
    Deque<JavaCodeUnit> unvisited = new ArrayDeque<>();
    classes.get(Draft.class).getMethods().stream()
        .filter(
            method ->
                method.getRawReturnType().isEquivalentTo(void.class)
                    || method.getName().equals("await"))
        .forEach(unvisited::add);
    Set<JavaCodeUnit> acting = new HashSet<>();
    while (!unvisited.isEmpty()) {
      JavaCodeUnit code = unvisited.pop();
      if (acting.add(code)) {
        code.getAccessesToSelf().forEach(access -> unvisited.add(access.getOrigin()));
      }
    }
    return acting.stream()
        .filter(code -> QUESTION.matcher(code.getName()).matches())
        .map(code -> code.getOwner().getSimpleName() + "." + code.getName())
        .toList();
  }

  interface Example {
    static boolean isReady(Draft draft) {
      return awaitNothing(draft);
    }

    static boolean awaitNothing(Draft draft) {
      return draft.await(List.of());
    }
  }
}
