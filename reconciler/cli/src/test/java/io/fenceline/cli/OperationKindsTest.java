package io.fenceline.cli;

import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import io.fenceline.model.state.Operation;
import java.lang.reflect.Method;
import java.util.Arrays;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;

/**
 * Keeps what each kind of operation does in {@code FailoverSteps}. Other code asks that table which
 * steps an operation has, so that a new step or kind needs no search for comparisons.
 */
class OperationKindsTest {
  private static final int MAX_BRANCHING_FILES = 3;

  @Test
  void fewFilesBranchOnTheKindOfAnOperation() {
    JavaClasses product =
        new ClassFileImporter()
            .withImportOption(ImportOption.Predefined.DO_NOT_INCLUDE_TESTS)
            .importPackages("io.fenceline");

    assertThat(branchingFiles(product))
        .contains("FailoverSteps.java")
        .hasSizeLessThanOrEqualTo(MAX_BRANCHING_FILES);
  }

  @Test
  void aKindHasNoMethodThatCouldHideABranch() {
    assertThat(Arrays.stream(Operation.Kind.class.getDeclaredMethods()))
        .filteredOn(method -> !method.isSynthetic())
        .extracting(Method::getName)
        .containsExactlyInAnyOrder("values", "valueOf");
  }

  @Test
  void comparisonsAndSwitchesAreFoundAndOtherUsesAreNot() {
    assertThat(branchingFiles(Compares.class)).hasSize(1);
    assertThat(branchingFiles(Switches.class)).hasSize(1);
    assertThat(branchingFiles(NamesAKind.class)).isEmpty();
    assertThat(branchingFiles(PassesAKindOn.class)).isEmpty();
  }

  private static Set<String> branchingFiles(Class<?> example) {
    return branchingFiles(new ClassFileImporter().importClasses(example));
  }

  /**
   * A file can branch only if it both has some operation's kind and can tell the kinds apart. To
   * name the kind of a new operation, or to copy a kind into the status, is only one of the two.
   */
  private static Set<String> branchingFiles(JavaClasses classes) {
    Set<String> files = filesWhere(classes, OperationKindsTest::obtainsAKind);
    files.retainAll(filesWhere(classes, OperationKindsTest::tellsKindsApart));
    return files;
  }

  private static Set<String> filesWhere(JavaClasses classes, Predicate<JavaClass> test) {
    return classes.stream()
        .filter(type -> !isKind(type) && test.test(type))
        .map(type -> type.getSourceCodeLocation().getSourceFileName())
        .collect(Collectors.toCollection(TreeSet::new));
  }

  private static boolean obtainsAKind(JavaClass type) {
    return type.getCodeUnitAccessesFromSelf().stream()
            .anyMatch(access -> isKind(access.getTarget().getRawReturnType()))
        || type.getCodeUnits().stream()
            .flatMap(code -> code.getRawParameterTypes().stream())
            .anyMatch(OperationKindsTest::isKind);
  }

  /** It reads a constant, or calls a method of the enum. A switch calls {@code ordinal}. */
  private static boolean tellsKindsApart(JavaClass type) {
    return type.getAccessesFromSelf().stream().anyMatch(access -> isKind(access.getTargetOwner()));
  }

  private static boolean isKind(JavaClass type) {
    return type.isEquivalentTo(Operation.Kind.class);
  }

  interface Compares {
    static boolean isPlanned(Operation operation) {
      return operation.kind() == Operation.Kind.PLANNED;
    }
  }

  interface Switches {
    static boolean isPlanned(Operation.Kind kind) {
      return switch (kind) {
        case PLANNED -> true;
        default -> false;
      };
    }
  }

  interface NamesAKind {
    static Operation.Kind kind() {
      return Operation.Kind.PLANNED;
    }
  }

  interface PassesAKindOn {
    static Operation.Kind kind(Operation operation) {
      return operation.kind();
    }
  }
}
