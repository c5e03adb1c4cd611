package io.fenceline.cli.command;

import io.fenceline.cli.view.Exit;
import io.fenceline.server.runtime.JsonLog;
import io.fenceline.server.wiring.NodeServer;
import io.fenceline.server.wiring.ServerConfig;
import io.fenceline.server.wiring.SystemdNotifier;
import io.fenceline.support.Printable;
import io.fenceline.support.UserException;
import java.nio.file.Path;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;
import org.slf4j.bridge.SLF4JBridgeHandler;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** {@code fenceline serve}. */
@Command(name = "serve", description = "Run a node.")
final class ServeCommand extends Subcommand {
  @Mixin private ServeFlags options = new ServeFlags();

  @Option(
      names = "--config",
      paramLabel = "FILE",
      description =
          "A YAML file whose keys are the names of these flags. A flag overrides the file.")
  private @Nullable Path config;

  @Override
  Exit run() {
    ServerConfig settings = config();
    // gRPC and JDBC would otherwise write to the log in a form of their own.
    SLF4JBridgeHandler.removeHandlersForRootLogger();
    SLF4JBridgeHandler.install();
    if (!options.logsJson()) {
      return serve(settings);
    }
    JsonLog.install(settings.node().name().value());
    try {
      return serve(settings);
    } catch (UserException e) {
      LoggerFactory.getLogger(ServeCommand.class).error("cannot start: {}", e.getMessage());
      return Exit.COULD_NOT_RUN;
    }
  }

  private Exit serve(ServerConfig settings) {
    try (NodeServer server = NodeServer.start(settings)) {
      Runtime.getRuntime().addShutdownHook(new Thread(server::close, "shutdown"));
      SystemdNotifier.notifyReady(environment(), server.ready());
      Optional<String> halted = server.awaitEnd();
      halted.ifPresent(this::sayHalted);
      return halted.isPresent() ? Exit.NO : Exit.DONE;
    }
  }

  private void sayHalted(String why) {
    if (options.logsJson()) {
      LoggerFactory.getLogger(ServeCommand.class).error("halted: {}", why);
    } else {
      err().println("fenceline serve: halted: " + Printable.line(why));
    }
  }

  ServerConfig config() {
    if (config != null) {
      new ConfigFile(config, options)
          .applyExcept(spec().commandLine().getParseResult()::hasMatchedOption);
    }
    return options.toConfig(environment());
  }
}
