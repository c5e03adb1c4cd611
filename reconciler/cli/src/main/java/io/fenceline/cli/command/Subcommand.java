package io.fenceline.cli.command;

import io.fenceline.cli.view.Exit;
import java.io.PrintWriter;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Spec;

/**
 * The base of the subcommands. It gives them the streams and the environment that {@link Main} was
 * run with, so that tests and the demo can run commands in their own process.
 */
abstract class Subcommand implements Callable<Integer> {
  @Spec private @Nullable CommandSpec spec;

  abstract Exit run();

  @Override
  public final Integer call() {
    return run().code();
  }

  final CommandSpec spec() {
    return Objects.requireNonNull(spec);
  }

  final PrintWriter out() {
    return spec().commandLine().getOut();
  }

  final PrintWriter err() {
    return spec().commandLine().getErr();
  }

  final Map<String, String> environment() {
    return Main.environment(spec());
  }

  final ParameterException usageError(String message) {
    return new ParameterException(spec().commandLine(), message);
  }
}
