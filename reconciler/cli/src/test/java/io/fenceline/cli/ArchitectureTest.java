package io.fenceline.cli;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.classes;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.mapping;
import static java.util.stream.Collectors.toList;
import static java.util.stream.Collectors.toSet;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import io.fenceline.driver.Deadline;
import io.fenceline.driver.Device;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.SecureRandom;
import java.time.Clock;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.Executors;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.ThreadLocalRandom;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The boundaries that let the simulator stand for the product. */
class ArchitectureTest {
  private static final String MODEL = "io.fenceline.model..";
  private static final String KERNEL = "io.fenceline.kernel..";
  private static final String CORE = "io.fenceline.core..";
  private static final String ENGINE = "io.fenceline.engine..";
  private static final String DRIVER_API = "io.fenceline.driver";
  private static final JavaClasses PRODUCT =
      new ClassFileImporter()
          .withImportOption(ImportOption.Predefined.DO_NOT_INCLUDE_TESTS)
          .importPackages("io.fenceline");

  @Test
  void theCoreUsesNoIoConcurrencyOrFramework() {
    classes()
        .that()
        .resideInAnyPackage(MODEL, KERNEL, CORE)
        .should()
        .onlyDependOnClassesThat()
        .resideInAnyPackage(
            MODEL,
            KERNEL,
            CORE,
            DRIVER_API,
            "java.lang",
            "java.lang.reflect",
            "java.math",
            "java.time",
            "java.util",
            "java.util.function",
            "java.util.stream",
            "org.jspecify..")
        .check(PRODUCT);
  }

  @Test
  void theCoreAndTheEngineHaveNoClockThreadOrDiceOfTheirOwn() {
    noClasses()
        .that()
        .resideInAnyPackage(MODEL, KERNEL, CORE, ENGINE)
        .should()
        .dependOnClassesThat()
        .belongToAnyOf(
            System.class,
            Runtime.class,
            Thread.class,
            ProcessBuilder.class,
            Clock.class,
            java.util.Timer.class,
            Executors.class,
            ForkJoinPool.class,
            Random.class,
            SecureRandom.class,
            ThreadLocalRandom.class,
            Deadline.class)
        .orShould()
        .callMethod(Instant.class, "now")
        .orShould()
        .callMethod(Math.class, "random")
        .orShould()
        .callMethod(UUID.class, "randomUUID")
        .check(PRODUCT);
  }

  @Test
  void theEngineReachesTheWorldOnlyThroughItsPorts() {
    noClasses()
        .that()
        .resideInAPackage(ENGINE)
        .should()
        .dependOnClassesThat()
        .resideInAnyPackage(
            "io.fenceline.drivers..",
            "java.io",
            "java.net..",
            "java.nio.file..",
            "java.nio.channels..",
            "java.sql")
        .orShould()
        .dependOnClassesThat()
        .areAssignableTo(Device.class)
        .check(PRODUCT);
  }

  @Test
  void driversKnowOnlyTheDriverApi() {
    noClasses()
        .that()
        .resideInAnyPackage("io.fenceline.drivers..", DRIVER_API)
        .should()
        .dependOnClassesThat()
        .resideInAnyPackage(MODEL, KERNEL, CORE, ENGINE, "io.fenceline.standins..")
        .check(PRODUCT);
  }

  @Test
  void onlyTheDemoUsesStandIns() {
    noClasses()
        .that()
        .resideOutsideOfPackages("io.fenceline.cli.demo", "io.fenceline.standins..")
        .should()
        .dependOnClassesThat()
        .resideInAPackage("io.fenceline.standins..")
        .check(PRODUCT);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "",
        "model.",
        "core.",
        "engine.",
        "drivers.",
        "plans.",
        "stores.",
        "review.",
        "server.",
        "cli."
      })
  void packagesHaveNoCycles(String module) {
    slices().matching("io.fenceline." + module + "(*)..").should().beFreeOfCycles().check(PRODUCT);
  }

  @Test
  void noTwoClassesShareAName() {
    Map<String, List<String>> byName =
        topLevelClasses()
            .collect(groupingBy(JavaClass::getSimpleName, mapping(JavaClass::getName, toList())));

    assertThat(byName.values()).filteredOn(classes -> classes.size() > 1).isEmpty();
  }

  @Test
  void everyClassThatTheArchitecturePageNamesExists() throws IOException {
    Path page = Path.of(System.getProperty("fenceline.root"), "docs/design/architecture.md");
    List<String> named =
        Pattern.compile("`([A-Z][a-z]\\w+)`")
            .matcher(Files.readString(page))
            .results()
            .map(match -> match.group(1))
            .toList();

    Set<String> existing = topLevelClasses().map(JavaClass::getSimpleName).collect(toSet());
    assertThat(named).isNotEmpty().filteredOn(name -> !existing.contains(name)).isEmpty();
  }

  private static Stream<JavaClass> topLevelClasses() {
    return PRODUCT.stream()
        .filter(type -> type.isTopLevelClass() && !type.getSimpleName().equals("package-info"));
  }
}
