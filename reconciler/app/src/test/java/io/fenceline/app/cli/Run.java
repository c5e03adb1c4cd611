package io.fenceline.app.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.fenceline.app.client.Exit;
import io.fenceline.engine.records.Json;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.util.Map;
import tools.jackson.databind.JsonNode;

/** One command, run in this process. */
record Run(int exit, String out, String err) {
  static Run of(Map<String, String> environment, String... args) {
    StringWriter out = new StringWriter();
    StringWriter err = new StringWriter();
    int exit = Main.run(environment, new PrintWriter(out), new PrintWriter(err), args);
    return new Run(exit, out.toString(), err.toString());
  }

  Run expect(Exit expected) {
    assertThat(exit).as("%s%s", out, err).isEqualTo(expected.code());
    return this;
  }

  JsonNode json() {
    return Json.MAPPER.readTree(out);
  }
}
