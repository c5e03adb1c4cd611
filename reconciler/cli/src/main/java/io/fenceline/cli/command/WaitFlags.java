package io.fenceline.cli.command;

import io.fenceline.cli.action.WaitMode;
import picocli.CommandLine.Option;

/** The flags that say how long a command stays with its operation. */
final class WaitFlags {
  @Option(names = "--no-wait", order = 91, description = "Return once it is accepted.")
  private boolean noWait;

  @Option(names = "--keep-waiting", order = 92, description = "Go on watching if it is blocked.")
  private boolean keepWaiting;

  WaitMode mode(Subcommand command) {
    if (noWait && keepWaiting) {
      throw command.usageError("--no-wait and --keep-waiting exclude each other");
    }
    WaitMode following = keepWaiting ? WaitMode.UNTIL_ENDED : WaitMode.UNTIL_BLOCKED;
    return noWait ? WaitMode.UNTIL_ACCEPTED : following;
  }
}
