package io.fenceline.app.demo;

import io.fenceline.app.client.ApiClient;
import io.fenceline.app.client.Exit;
import io.fenceline.app.client.Screen;
import io.fenceline.app.support.Failure;
import io.fenceline.app.support.Resources;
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
  private final Resources resources = new Resources();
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
      Stage stage = Stage.build(directory(), resources);
      boolean watched = showConsole(stage);
      if (options.sabotage()) {
        screen.line("SABOTAGE: the databases ignore their leases, and the shields stop nothing.");
        stage.dc1().sabotage();
        stage.dc2().sabotage();
      }
      Map<String, String> environment =
          Map.of("FENCELINE_SERVER", stage.url(), "FENCELINE_TOKEN", stage.token());
      Narrator narrator = new Narrator(screen, shell, options.pause(), environment);
      ApiClient api = new ApiClient(List.of(URI.create(stage.url())), stage.token());
      new Story(stage, narrator, api).tell();
      Exit exit = judge(stage, narrator);
      if (options.stay() || watched) {
        invite(stage);
        closed.join();
      }
      return exit;
    } catch (IOException | RuntimeException e) {
      if (closed.isDone()) {
        // Ctrl-C took the stage away, and what fails after that is no news.
        return Exit.UNKNOWN;
      }
      throw e instanceof IOException cause ? Failure.of("cannot run", cause) : (RuntimeException) e;
    }
  }

  @Override
  public void close() {
    closed.complete(null);
    resources.close();
  }

  /** Whether a browser was asked to open it. */
  private boolean showConsole(Stage stage) throws IOException {
    ConsoleLink link = ConsoleLink.write(stage.directory(), stage.url(), stage.token());
    screen.line("Watch it in the console. This page signs you in: " + link.page().toUri());
    screen.line("Or open " + stage.url() + " with the token in " + stage.tokenFile());
    return options.browse() && link.open(System.getenv());
  }

  private Exit judge(Stage stage, Narrator narrator) {
    Verdict verdict =
        Verdict.of(Map.of("dc1", stage.dc1().writes(), "dc2", stage.dc2().writes()), Story.OWNERS);
    narrator.chapter("The verdict", "From the databases' own logs; the client numbers its writes.");
    screen.table(
        verdict.tenures().stream()
            .map(
                tenure ->
                    List.of(
                        "  generation " + tenure.generation(),
                        tenure.site(),
                        "accepted " + tenure.numbers().size() + " writes",
                        "from #" + tenure.first(),
                        "to #" + tenure.last()))
            .toList());
    screen.line("  stale writes rejected by the shield: " + verdict.shielded());
    screen.line("");
    verdict.violations().forEach(violation -> screen.line("FAIL: " + violation));
    if (verdict.passed()) {
      screen.line("PASS: no write of an old owner was accepted after the new owner's first.");
    }
    return verdict.passed() ? Exit.DONE : Exit.NO;
  }

  private void invite(Stage stage) {
    """

    Still running, in %s. Go on in the console, or in another terminal:
      export FENCELINE_SERVER=%s FENCELINE_TOKEN=$(cat '%s')
      fenceline status erp-db
      fenceline standby erp-db --site dc2
      fenceline failover erp-db --to dc2 --planned
    Ctrl-C ends it.
    """
        .formatted(
            stage.directory(), stage.url(), stage.tokenFile().toString().replace("'", "'\\''"))
        .lines()
        .forEach(screen::line);
  }

  private Path directory() throws IOException {
    Path chosen = options.directory();
    if (chosen == null) {
      Path temporary = Files.createTempDirectory("fenceline-demo-");
      resources.add(() -> FileUtils.delete(temporary.toFile(), FileUtils.RECURSIVE));
      return temporary;
    }
    try (Stream<Path> files = Files.list(Files.createDirectories(chosen))) {
      if (files.findAny().isPresent()) {
        throw new Failure("--dir " + chosen + " is not empty");
      }
    }
    return chosen.toAbsolutePath();
  }
}
