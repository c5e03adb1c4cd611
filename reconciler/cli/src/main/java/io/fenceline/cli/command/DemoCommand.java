package io.fenceline.cli.command;

import io.fenceline.cli.demo.Demo;
import io.fenceline.cli.view.Exit;
import io.fenceline.cli.view.Screen;
import java.nio.file.Path;
import java.time.Duration;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** {@code fenceline demo}. */
@Command(
    name = "demo",
    description = "Run a local demo of a switchover, a blackout and a failover. Needs only a JDK.")
final class DemoCommand extends Subcommand {
  @Option(
      names = "--stay",
      description = "Keep running after the demo, so that you can try commands.")
  private boolean stay;

  @Option(
      names = "--dir",
      paramLabel = "DIR",
      description = "Work in this directory, and keep its files afterwards.")
  private @Nullable Path directory;

  @Option(
      names = "--pause-seconds",
      paramLabel = "N",
      description = "How long to pause between chapters. Default: 6.")
  private Duration pause = Duration.ofSeconds(6);

  @Option(
      names = "--sabotage",
      description =
          "Make the databases ignore their leases and the shields let everything through, to see the final check fail.")
  private boolean sabotage;

  @Option(names = "--no-browser", description = "Do not open the console in a browser.")
  private boolean noBrowser;

  @Override
  @SuppressWarnings(
      "SystemConsoleNull") // On Java 17, null is the only sign that no terminal is there.
  Exit run() {
    try (Demo demo =
        new Demo(
            new Demo.Options(
                directory, pause, stay, sabotage, !noBrowser && System.console() != null),
            new Screen(out(), false),
            (environment, args) -> Main.run(environment, out(), err(), args))) {
      Runtime.getRuntime().addShutdownHook(new Thread(demo::close, "shutdown"));
      return demo.run();
    }
  }
}
