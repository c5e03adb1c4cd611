package io.fenceline.cli.command;

import io.fenceline.api.ApiClient;
import io.fenceline.cli.view.Screen;
import picocli.CommandLine.Mixin;

/** A command that talks to a node. */
abstract class ClientCommand extends Subcommand {
  @Mixin private ConnectionFlags nodes = new ConnectionFlags();
  @Mixin private OutputFlag output = new OutputFlag();

  final Screen screen() {
    return output.screen(out());
  }

  final boolean namesNodeOrToken() {
    return nodes.namesNode(environment()) || nodes.namesToken(environment());
  }

  final ApiClient api() {
    return nodes.api(environment());
  }
}
