package io.fenceline.app.cli;

import io.fenceline.app.client.Patience;
import picocli.CommandLine.Option;

/** The flags that say how long a command stays with its operation. */
final class Waiting {
  @Option(names = "--no-wait", order = 91, description = "Return once it is accepted.")
  private boolean noWait;

  @Option(names = "--keep-waiting", order = 92, description = "Go on watching if it is blocked.")
  private boolean keepWaiting;

  Patience patience(Subcommand command) {
    if (noWait && keepWaiting) {
      throw command.misuse("--no-wait and --keep-waiting exclude each other");
    }
    Patience following = keepWaiting ? Patience.UNTIL_ENDED : Patience.UNTIL_BLOCKED;
    return noWait ? Patience.UNTIL_ACCEPTED : following;
  }
}
