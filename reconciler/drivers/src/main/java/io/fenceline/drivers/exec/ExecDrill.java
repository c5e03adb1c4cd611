package io.fenceline.drivers.exec;

import io.fenceline.driver.Call;
import io.fenceline.driver.DrillCheck;
import io.fenceline.driver.Host;
import io.fenceline.driver.Outcome;
import io.fenceline.driver.Settings;
import io.fenceline.drivers.support.Deadlines;
import io.fenceline.drivers.support.DeviceErrors;
import io.fenceline.drivers.support.DrillCheckProgram;
import io.fenceline.drivers.support.DrillProcesses;
import io.fenceline.drivers.support.Subprocess;
import java.math.BigDecimal;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.regex.Pattern;

/** The drill actions of the operator's program. Isolating the copy is that program's job. */
final class ExecDrill {
  private static final Pattern SECONDS = Pattern.compile("[0-9]{1,9}(\\.[0-9]{1,9})?");

  private final ExecProgram program;
  private final Host host;
  private final boolean enabled;

  ExecDrill(Settings settings, ExecProgram program, Host host) {
    this.program = program;
    this.host = host;
    this.enabled = ExecDriver.hasDrill(settings);
  }

  /** The action is optional, and anything but a number counts as unknown. */
  Optional<Duration> measureLag(Call call) {
    if (!enabled) {
      return Optional.empty();
    }
    Subprocess.Result result = run("drill-lag", call);
    String seconds = result.out().strip();
    return result.exit() == 0 && SECONDS.matcher(seconds).matches()
        ? Optional.of(Duration.ofMillis(new BigDecimal(seconds).movePointRight(3).longValue()))
        : Optional.empty();
  }

  Outcome makeCopy(Call call) {
    return action("drill-copy", call, Subprocess.Result::summary);
  }

  /** What the program prints tells an operator how to connect. */
  Outcome promoteCopy(Call call) {
    return action(
        "drill-promote",
        call,
        result -> result.out().isBlank() ? result.summary() : result.quote(result.out()));
  }

  Outcome checkCopy(Call call, DrillCheck check) {
    return check.command() == null
        ? Outcome.unsupported("the exec driver cannot run SQL")
        : DrillCheckProgram.run(host, call, check, Map.of());
  }

  Outcome removeCopy(Call call) {
    DrillProcesses.kill(host, call);
    return action("drill-remove", call, Subprocess.Result::summary);
  }

  /**
   * Runs an action only if the plan sets {@code drill}. A program that ignores unknown actions
   * would otherwise pass every drill.
   */
  private Outcome action(String action, Call call, Function<Subprocess.Result, String> detail) {
    if (!enabled) {
      return Outcome.unsupported("with.drill is not set");
    }
    return DeviceErrors.catchAsOutcome(
        () -> {
          Subprocess.Result result = run(action, call);
          return result.exit() == 0
              ? Outcome.done(detail.apply(result))
              : ExecProgram.outcome(result);
        });
  }

  /** At the deadline itself the node interrupts the call, which would not say that time ran out. */
  private Subprocess.Result run(String action, Call call) {
    return ExecProgram.run(
        DrillProcesses.mark(program.command(action, call), host, call),
        call.withDeadline(Deadlines.justBefore(call.deadline())));
  }
}
