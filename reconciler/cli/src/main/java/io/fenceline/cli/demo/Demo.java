package io.fenceline.cli.demo;

import io.fenceline.api.ApiClient;
import io.fenceline.cli.view.Exit;
import io.fenceline.cli.view.Screen;
import io.fenceline.support.CloseStack;
import io.fenceline.support.ExecutableDirectories;
import io.fenceline.support.UserException;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.eclipse.jgit.util.FileUtils;
import org.jspecify.annotations.Nullable;

/** One run of the demo. Closing it ends every process that it started. */
public final class Demo implements AutoCloseable {
  private final CloseStack resources = new CloseStack();
  private final CompletableFuture<Void> closed = new CompletableFuture<>();
  private final Options options;
  private final Screen screen;
  private final Shell shell;

  /**
   * How to run.
   *
   * @param directory where to work and leave the files; null for a temporary one
   * @param pause the time to read each chapter
   * @param browse whether to open the console, where there is a desktop to open it on
   */
  public record Options(
      @Nullable Path directory, Duration pause, boolean stay, boolean sabotage, boolean browse) {}

  /** Runs a {@code fenceline} command where the audience sees it, and returns its exit code. */
  public interface Shell {
    int run(Map<String, String> environment, String... args);
  }

  public Demo(Options options, Screen screen, Shell shell) {
    this.options = options;
    this.screen = screen;
    this.shell = shell;
  }

  public Exit run() {
    try {
      DemoEnvironment demo = DemoEnvironment.build(directory(), resources);
      boolean watched = showConsole(demo);
      if (options.sabotage()) {
        screen.line("SABOTAGE: the databases ignore their leases, and the shields stop nothing.");
        demo.dc1().sabotage();
        demo.dc2().sabotage();
      }
      Map<String, String> environment =
          Map.of("FENCELINE_SERVER", demo.url(), "FENCELINE_TOKEN", demo.token());
      Narrator narrator = new Narrator(screen, shell, options.pause(), environment);
      ApiClient api = new ApiClient(List.of(URI.create(demo.url())), demo.token());
      new DemoScript(demo, narrator, api).run();
      Exit exit = printVerdict(demo, narrator);
      if (options.stay() || watched) {
        printNextSteps(demo);
        closed.join();
      }
      return exit;
    } catch (IOException | RuntimeException e) {
      if (closed.isDone()) {
        // Ctrl-C has stopped the node and the sites, so errors after that are expected.
        return Exit.UNKNOWN;
      }
      throw e instanceof IOException cause
          ? UserException.of("cannot run", cause)
          : (RuntimeException) e;
    }
  }

  @Override
  public void close() {
    closed.complete(null);
    resources.close();
  }

  /** Whether a browser was asked to open it. */
  private boolean showConsole(DemoEnvironment demo) throws IOException {
    ConsoleLink link = ConsoleLink.write(demo.directory(), demo.url(), demo.token());
    screen.line("Watch it in the console. This page signs you in: " + link.page().toUri());
    screen.line("Or open " + demo.url() + " with the token in " + demo.tokenFile());
    return options.browse() && link.open(System.getenv());
  }

  private Exit printVerdict(DemoEnvironment demo, Narrator narrator) {
    WriteLogCheck check =
        WriteLogCheck.of(
            Map.of("dc1", demo.dc1().writes(), "dc2", demo.dc2().writes()), DemoScript.OWNERS);
    narrator.chapter(
        "The verdict",
        "The client numbered its writes. The databases' own logs show who accepted which.");
    screen.table(
        check.owners().stream()
            .map(
                ownerWrites ->
                    List.of(
                        "  generation " + ownerWrites.generation(),
                        ownerWrites.site(),
                        "accepted " + ownerWrites.numbers().size() + " writes",
                        "from #" + ownerWrites.first(),
                        "to #" + ownerWrites.last()))
            .toList());
    screen.line("  stale writes rejected by the shield: " + check.shielded());
    screen.line("");
    check.violations().forEach(violation -> screen.line("FAIL: " + violation));
    if (check.passed()) {
      screen.line(
          "PASS: no split brain. No old primary accepted a write after the new primary's first.");
    }
    return check.passed() ? Exit.DONE : Exit.NO;
  }

  private void printNextSteps(DemoEnvironment demo) {
    """

    Still running, in %s. Continue in the console, or in another terminal:
      export FENCELINE_SERVER=%s FENCELINE_TOKEN=$(cat '%s')
      fenceline status erp-db
      fenceline standby erp-db --site dc2
      fenceline failover erp-db --to dc2 --planned
    Press Ctrl-C to stop the demo.
    """
        .formatted(demo.directory(), demo.url(), demo.tokenFile().toString().replace("'", "'\\''"))
        .lines()
        .forEach(screen::line);
  }

  private Path directory() throws IOException {
    Path chosen = options.directory();
    if (chosen == null) {
      Path temporary = temporaryDirectory();
      resources.add(() -> FileUtils.delete(temporary.toFile(), FileUtils.RECURSIVE));
      return temporary;
    }
    try (Stream<Path> files = Files.list(Files.createDirectories(chosen))) {
      if (files.findAny().isPresent()) {
        throw new UserException("--dir " + chosen + " is not empty");
      }
    }
    try {
      ExecutableDirectories.requireExecutable(chosen);
    } catch (IOException e) {
      throw UserException.of("--dir " + chosen + " cannot hold the demo's programs", e);
    }
    return chosen.toAbsolutePath();
  }

  private static Path temporaryDirectory() {
    try {
      return ExecutableDirectories.useFirst(
          List.of(), parent -> Files.createTempDirectory(parent, "fenceline-demo-"));
    } catch (IOException e) {
      throw new UserException(
          "cannot put the demo's programs in "
              + e.getMessage()
              + ". Name another directory with --dir");
    }
  }
}
