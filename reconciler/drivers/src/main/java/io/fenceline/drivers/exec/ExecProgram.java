package io.fenceline.drivers.exec;

import static java.util.stream.Collectors.joining;

import io.fenceline.driver.Call;
import io.fenceline.driver.ConfigurationException;
import io.fenceline.driver.DeviceException;
import io.fenceline.driver.Host;
import io.fenceline.driver.Outcome;
import io.fenceline.driver.Perimeter;
import io.fenceline.driver.Settings;
import io.fenceline.drivers.support.BuiltInDriver;
import io.fenceline.drivers.support.DeviceJson;
import io.fenceline.drivers.support.DeviceText;
import io.fenceline.drivers.support.NoAnswerException;
import io.fenceline.drivers.support.Subprocess;
import io.fenceline.drivers.support.TimeSettings;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import tools.jackson.databind.json.JsonMapper;

/** Runs the operator's program once for each call, and maps its exit status to a result. */
final class ExecProgram {
  static final int NO_SUCH_ACTION = 3;
  private static final int NO_ANSWER = 75;

  /**
   * EX_CONFIG of sysexits.h, and a shell's statuses for a program that cannot be executed or found.
   * Not 3, with which pg_ctl and systemctl report a stopped server.
   */
  private static final Set<Integer> MISCONFIGURED = Set.of(78, 126, 127);

  /** The schema's own rule, applied again because a stored plan may predate it. */
  private static final Pattern SECRET_VARIABLE =
      Pattern.compile(
          DeviceJson.text(
              DeviceJson.object(BuiltInDriver.schemaOf(ExecDriver.class))
                  .orElseThrow()
                  .at("/properties/secrets/propertyNames/pattern")));

  private final Settings settings;
  private final Host host;

  ExecProgram(Settings settings, Host host) {
    this.settings = settings;
    this.host = host;
  }

  static String identity(Settings settings) {
    return Stream.concat(Stream.of(settings.text("command")), settings.texts("args").stream())
        // Quoted where needed, so that ["a b"] and ["a", "b"] stay two devices.
        .map(word -> word.matches("[\\w./:=@-]+") ? word : "'" + word.replace("'", "''") + "'")
        .collect(joining(" "));
  }

  /** Throws if the program is missing. */
  void find() {
    host.program(settings.text("command"));
  }

  /**
   * A program that cannot start says nothing about the workload, so that is reported as a wrong
   * setting and never as an outage.
   */
  static Subprocess.Result runCheck(Supplier<Subprocess> check, Call call) {
    Subprocess.Result result;
    try {
      result = run(check.get(), call);
    } catch (NoAnswerException silence) {
      throw silence;
    } catch (DeviceException notStarted) {
      throw new ConfigurationException(DeviceText.messageOf(notStarted));
    }
    if (MISCONFIGURED.contains(result.exit())) {
      throw new ConfigurationException(result.summary());
    }
    return result;
  }

  static Outcome outcome(Subprocess.Result result) {
    return switch (result.exit()) {
      case 0 -> Outcome.done(result.summary());
      case NO_SUCH_ACTION -> Outcome.unsupported(result.name() + ": no such action");
      default -> Outcome.failed(result.summary());
    };
  }

  static Subprocess.Result run(Subprocess command, Call call) {
    Subprocess.Result result = command.run(call.deadline());
    if (result.exit() == NO_ANSWER) {
      throw new NoAnswerException(result.summary());
    }
    return result;
  }

  Subprocess command(String action, Call call) {
    String program = settings.text("command");
    List<String> words =
        new ArrayList<>(List.of(host.program(program).toAbsolutePath().toString(), action));
    words.addAll(settings.texts("args"));
    Subprocess command =
        new Subprocess(program + " " + action, words)
            .env("FENCELINE_PLAN", call.plan())
            .env("FENCELINE_SITE", call.site())
            .env("FENCELINE_TARGET", call.target())
            .env("FENCELINE_GENERATION", Long.toString(call.generation()));
    TimeSettings.expiry(settings)
        .ifPresent(after -> command.env("FENCELINE_EXPIRES_SECONDS", TimeSettings.seconds(after)));
    if (call.upstream() != null) {
      command.env("FENCELINE_OWNER", call.upstream().site());
    }
    if (call.perimeter() != null) {
      addPerimeter(command, call.perimeter());
    }
    settings.section("secrets").ifPresent(secrets -> addSecrets(command, secrets));
    return command;
  }

  private static void addPerimeter(Subprocess command, Perimeter perimeter) {
    List<Map<String, Object>> allow =
        perimeter.allow().stream()
            .map(rule -> new Settings(Map.of("from", rule.from(), "ports", rule.ports())).values())
            .toList();
    command
        .env(
            "FENCELINE_SHIELD_PORTS",
            perimeter.ports().stream().map(String::valueOf).collect(joining(" ")))
        .env("FENCELINE_SHIELD_REJECT", String.join(" ", perimeter.reject()))
        .env("FENCELINE_SHIELD_REPLICAS", String.join(" ", perimeter.replicas()))
        .env("FENCELINE_SHIELD_ALLOW", JsonMapper.shared().writeValueAsString(allow));
  }

  private void addSecrets(Subprocess command, Settings secrets) {
    for (String variable : secrets.values().keySet()) {
      if (!SECRET_VARIABLE.matcher(variable).matches()) {
        throw new ConfigurationException(
            "with.secrets cannot set "
                + variable
                + ": use a name such as API_TOKEN or DB_PASSWORD");
      }
      command.secretEnv(
          variable,
          secrets
              .secret(variable, host)
              .orElseThrow(
                  () ->
                      new ConfigurationException(
                          "with.secrets." + variable + " must be {secret: NAME}")));
    }
  }
}
