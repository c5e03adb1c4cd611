package io.fenceline.cli.view;

import io.fenceline.engine.store.Json;
import io.fenceline.model.command.Finding;
import io.fenceline.model.command.Remedy;
import io.fenceline.support.Printable;
import java.io.PrintWriter;
import java.io.Writer;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Prints a command's output: lines for a person, or with {@code --output json} one document for a
 * program. It replaces control characters, because devices and Git write some of the text.
 */
public final class Screen {
  private final PrintWriter out;
  private final boolean json;

  public Screen(PrintWriter out, boolean json) {
    this.out = out;
    this.json = json;
  }

  /** Prints nothing: for a command that is one of a batch. */
  public static Screen silent() {
    return new Screen(new PrintWriter(Writer.nullWriter()), false);
  }

  /** Shown only to a person. */
  public void line(String text) {
    if (!json) {
      print(text);
    }
  }

  /** Shown only to a program. */
  public void document(Object value) {

    if (json) {
      String text = Json.MAPPER.writerWithDefaultPrettyPrinter().writeValueAsString(value);
      text.lines().forEach(this::print);
    }
  }

  /** Aligned columns. */
  public void table(List<List<String>> rows) {
    Map<Integer, Integer> widths = new HashMap<>();
    for (List<String> row : rows) {
      for (int column = 0; column < row.size() - 1; column++) {
        widths.merge(column, Printable.line(row.get(column)).length(), Math::max);
      }
    }
    for (List<String> row : rows) {
      StringBuilder line = new StringBuilder();
      for (int column = 0; column < row.size(); column++) {
        int width = widths.getOrDefault(column, 0) + 2;
        line.append(("%-" + width + "s").formatted(Printable.line(row.get(column))));
      }
      line(line.toString());
    }
  }

  /** Prints findings and their remedies under a title, or nothing if there are none. */
  public void findings(String title, List<Finding> findings) {
    if (!findings.isEmpty()) {
      line("");
      line(title + ":");
    }
    for (Finding finding : findings) {
      line("  - " + finding.message());
      remedies(4, finding);
    }
  }

  /** Prints one remedy on each line, so that its command can be copied to the end of the line. */
  public void remedies(int indent, Finding finding) {
    String label = " ".repeat(indent) + "next: ";
    for (String remedy : Remedy.lines(finding.remedies())) {
      line(label + remedy);
      label = " ".repeat(label.length());
    }
  }

  private void print(String text) {
    out.println(Printable.line(text).stripTrailing());
    out.flush();
  }
}
