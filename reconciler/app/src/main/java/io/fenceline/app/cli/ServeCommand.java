package io.fenceline.app.cli;

import io.fenceline.app.client.Exit;
import io.fenceline.app.runtime.JsonLog;
import io.fenceline.app.serve.Server;
import io.fenceline.app.serve.ServerConfig;
import io.fenceline.app.serve.Systemd;
import io.fenceline.app.support.Failure;
import io.fenceline.app.support.Printable;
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
  @Mixin private ServeOptions options = new ServeOptions();

  @Option(
      names = "--config",
      paramLabel = "FILE",
      description = "YAML with the flags' names as keys. A flag overrides its key.")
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
    JsonLog.use(settings.node().name().value());
    try {
      return serve(settings);
    } catch (Failure e) {
      LoggerFactory.getLogger(ServeCommand.class).error("cannot start: {}", e.getMessage());
      return Exit.COULD_NOT_RUN;
    }
  }

  private Exit serve(ServerConfig settings) {
    try (Server server = Server.start(settings)) {
      Runtime.getRuntime().addShutdownHook(new Thread(server::close, "shutdown"));
      Systemd.notifyReady(environment(), server.ready());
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
