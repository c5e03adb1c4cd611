package io.fenceline.cli.command;

import static org.assertj.core.api.Assertions.assertThat;

import io.fenceline.cli.view.Exit;
import io.fenceline.engine.store.Json;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.util.Map;
import tools.jackson.databind.JsonNode;

/** One command, run in this process. */
public record CommandRun(int exit, String out, String err) {
  public static CommandRun of(Map<String, String> environment, String... args) {
    StringWriter out = new StringWriter();
    StringWriter err = new StringWriter();
    int exit = Main.run(environment, new PrintWriter(out), new PrintWriter(err), args);
    return new CommandRun(exit, out.toString(), err.toString());
  }

  public CommandRun expect(Exit expected) {
    assertThat(exit).as("%s%s", out, err).isEqualTo(expected.code());
    return this;
  }

  public JsonNode json() {
    return Json.MAPPER.readTree(out);
  }
}
