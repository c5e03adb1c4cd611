package io.fenceline.cli.command;

import io.fenceline.engine.store.Json;
import io.fenceline.plans.PlanReader;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;

/** Loads a short command's libraries on another core while its parser is set up. */
final class LibraryPreloader {
  private LibraryPreloader() {}

  /** Waits for both, since two threads that initialise one library's classes can deadlock. */
  static <T> T during(String command, Supplier<T> setUp) {
    CompletableFuture<Void> loaded =
        CompletableFuture.runAsync(() -> load(command), task -> new Thread(task).start());
    T parser = setUp.get();
    loaded.join();
    return parser;
  }

  private static void load(String command) {
    switch (command) {
      case "validate", "render" -> PlanReader.warmUp();
      case "status", "history", "lease" -> Json.MAPPER.readTree("{}");
      default -> {}
    }
  }
}
