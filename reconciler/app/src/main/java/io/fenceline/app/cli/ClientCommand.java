package io.fenceline.app.cli;

import io.fenceline.app.client.ApiClient;
import io.fenceline.app.client.Screen;
import picocli.CommandLine.Mixin;

/** A command that talks to a node. */
abstract class ClientCommand extends Subcommand {
  @Mixin private NodeAccess nodes = new NodeAccess();
  @Mixin private Format format = new Format();

  final Screen screen() {
    return format.screen(out());
  }

  final ApiClient api() {
    return nodes.api(environment());
  }
}
