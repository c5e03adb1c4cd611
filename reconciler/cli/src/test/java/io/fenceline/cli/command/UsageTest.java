package io.fenceline.cli.command;

import static org.assertj.core.api.Assertions.assertThat;

import io.fenceline.api.ApiRequest;
import io.fenceline.api.RequestReader;
import io.fenceline.cli.view.Exit;
import io.fenceline.cli.view.Screen;
import io.fenceline.engine.store.Json;
import io.fenceline.model.command.Command;
import io.fenceline.model.command.OperationId;
import io.fenceline.model.command.Remedy;
import io.fenceline.model.plan.NodeName;
import io.fenceline.model.plan.PlanName;
import io.fenceline.model.plan.SiteName;
import io.fenceline.support.Printable;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

/** What needs no node. */
class UsageTest {
  private static final Map<Class<?>, Object> EXAMPLES =
      Map.of(
          PlanName.class,
          new PlanName("erp-db"),
          SiteName.class,
          new SiteName("dc1"),
          String.class,
          "0123abc",
          OperationId.class,
          new OperationId("op-1"),
          NodeName.class,
          new NodeName("n1"));

  static List<String> suggestions() throws ReflectiveOperationException {
    List<String> suggestions = new ArrayList<>(List.of(Remedy.approveCommitCommand("0123abc")));
    SiteName to = new SiteName("dc2");
    Command.Failover given =
        Command.Failover.to(to)
            .withAttestation(List.of(new SiteName("dc1"), new SiteName("dc3")), "fire")
            .withAcceptUnknownLoss(true);
    suggestions.add(Remedy.acceptDataLoss(new PlanName("erp"), to).keeping(given).text());
    for (Method method : Remedy.class.getDeclaredMethods()) {
      if (Modifier.isPublic(method.getModifiers())
          && Modifier.isStatic(method.getModifiers())
          && method.getReturnType() == Remedy.class) {
        Object[] args = Stream.of(method.getParameterTypes()).map(EXAMPLES::get).toArray();
        Stream.ofNullable(((Remedy) method.invoke(null, args)).command()).forEach(suggestions::add);
      }
    }
    return suggestions;
  }

  @ParameterizedTest
  @MethodSource("suggestions")
  void everySuggestedCommandParsesAsPrinted(String suggestion) {
    assertThat(suggestion).startsWith("fenceline ");
    String[] args = suggestion.substring("fenceline ".length()).split(" ", -1);
    var command = Main.parser(Map.of()).parseArgs(args).subcommand().commandSpec();
    assertThat(command.name()).isEqualTo(args[0]);
    if (command.userObject() instanceof ChangeCommand change) {
      ApiRequest request = change.request();
      byte[] body = Json.MAPPER.writeValueAsBytes(request);
      assertThat(RequestReader.read(body, request.getClass())).isEqualTo(request);
    }
  }

  @Test
  void everyCommandHasHelpAndIsInTheManual() throws IOException {
    String manual =
        Files.readString(Path.of(System.getProperty("fenceline.root"), "docs/reference/cli.md"));
    Main.parser(Map.of())
        .getSubcommands()
        .forEach(
            (name, command) -> {
              String help = CommandRun.of(Map.of(), name, "--help").expect(Exit.DONE).out();
              assertThat(help).contains("Usage: fenceline " + name);
              assertThat(manual).contains("`" + name);
              command
                  .getCommandSpec()
                  .options()
                  .forEach(option -> assertThat(help).contains(option.longestName()));
            });
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          failovr erp                        | did you mean failover?
          failover erp                       | --to
          failover erp --to dc2 --attest dc1 | --reason is required
          attest erp --site dc1              | --reason is required
          status erp/lease                   | must be a name
          approve                            | name a plan, or a commit
          pause                              | name a plan, or give --all
          pause erp --all                    | but not both
          resume --all -l a                  | cannot be used together
          resume --selector=                 | to select every plan, give --all
          status -l a,b=c=d                  | the term "b=c=d"
          pause --all --parallel 0           | from 1 to 128
          abort erp --tag a/b                | must be a name
          report                             | say what to report on
          report --since 2027-01-31T03:00    | a time with its zone
          report --since 1h --until 2h       | must be later
          token                              | subcommand
          status --server http://127.0.0.1:1 | a token is needed
          schema plan                        | availability-plan
          """)
  void aMistakeIsOneLineThatSaysWhatIsMissing(String line, String expected) {
    assertThat(CommandRun.of(Map.of(), line.split(" ", -1)).expect(Exit.COULD_NOT_RUN).err())
        .hasLineCount(1)
        .contains(expected);
  }

  @Test
  void controlCharactersReachTheTerminalSpeltOut() {
    String text = "a\u001b[2J\r\n\u009b\u202e" + "é😀";
    StringWriter shown = new StringWriter();
    new Screen(new PrintWriter(shown), false).table(List.of(List.of(text, text)));
    assertThat(shown.toString())
        .hasLineCount(1)
        .startsWith("a\\u001b[2J\\u000d\\u000a\\u009b\\u202eé😀  a");

    StringWriter json = new StringWriter();
    new Screen(new PrintWriter(json), true).document(Map.of("reason", text));
    assertThat(json.toString().lines()).allMatch(Printable::isPlain);
    assertThat(Json.MAPPER.readTree(json.toString()).path("reason").asString()).isEqualTo(text);

    assertThat(CommandRun.of(Map.of(), "schema", text).err().lines())
        .hasSize(1)
        .allMatch(Printable::isPlain);
  }

  @Test
  void theSchemasAndTheDriversArePrinted() {
    assertThat(CommandRun.of(Map.of(), "schema").json().path("title").asString())
        .isEqualTo("AvailabilityPlan");
    assertThat(CommandRun.of(Map.of(), "schema", "redfish").json().path("title").asString())
        .isEqualTo("redfish");
    assertThat(CommandRun.of(Map.of(), "drivers").out()).contains("exec", "postgres", "redfish");
    assertThat(CommandRun.of(Map.of(), "drivers", "redfish").out())
        .containsPattern("url +required");
  }
}
