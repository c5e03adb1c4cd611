package io.fenceline.app.cli;

import io.fenceline.app.client.Exit;
import io.fenceline.app.serve.Server;
import io.fenceline.app.serve.ServerConfig;
import io.fenceline.app.support.Printable;
import java.nio.file.Path;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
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
    try (Server server = Server.start(config())) {
      Runtime.getRuntime().addShutdownHook(new Thread(server::close, "shutdown"));
      Optional<String> halted = server.awaitEnd();
      halted.ifPresent(why -> err().println("fenceline serve: halted: " + Printable.line(why)));
      return halted.isPresent() ? Exit.NO : Exit.DONE;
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
