package io.fenceline.testkit;

import static java.nio.file.StandardOpenOption.APPEND;
import static java.nio.file.StandardOpenOption.CREATE;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.junit.platform.engine.TestExecutionResult;
import org.junit.platform.engine.support.descriptor.ClassSource;
import org.junit.platform.engine.support.descriptor.MethodSource;
import org.junit.platform.launcher.TestExecutionListener;
import org.junit.platform.launcher.TestIdentifier;
import org.junit.platform.launcher.TestPlan;

/**
 * Lists, for bin/test, the tests of a class that was aborted in a {@code @BeforeAll} method.
 * Surefire reports such a class as having no tests, and drops the reason.
 */
public final class SkippedClasses implements TestExecutionListener {
  private static final Path REPORTS = Path.of("target", "surefire-reports");

  private @Nullable TestPlan plan;

  /** For the service loader. */
  public SkippedClasses() {}

  @Override
  public void testPlanExecutionStarted(TestPlan started) {
    plan = started;
  }

  @Override
  public void executionFinished(TestIdentifier finished, TestExecutionResult result) {
    if (plan == null
        || result.getStatus() != TestExecutionResult.Status.ABORTED
        || !(finished.getSource().orElse(null) instanceof ClassSource source)) {
      return;
    }
    String reason = result.getThrowable().map(Throwable::getMessage).orElse("").replace('\n', ' ');
    List<String> lines =
        plan.getDescendants(finished).stream()
            .flatMap(test -> test.getSource().stream())
            .filter(MethodSource.class::isInstance)
            .map(MethodSource.class::cast)
            .map(method -> source.getClassName() + " " + method.getMethodName() + ": " + reason)
            .toList();
    try {
      Files.write(Files.createDirectories(REPORTS).resolve("skipped.txt"), lines, CREATE, APPEND);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
