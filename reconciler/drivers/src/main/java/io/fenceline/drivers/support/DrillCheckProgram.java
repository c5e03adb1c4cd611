package io.fenceline.drivers.support;

import io.fenceline.driver.Call;
import io.fenceline.driver.DrillCheck;
import io.fenceline.driver.Host;
import io.fenceline.driver.Outcome;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/** Runs a drill's check that is one of the operator's programs, for any driver. */
public final class DrillCheckProgram {
  private static final String ACTION = "drill-check";

  private DrillCheckProgram() {}

  /**
   * The environment tells the program how to reach the copy. The driver's {@code removeCopy} must
   * call {@link DrillProcesses#kill}.
   */
  public static Outcome run(
      Host host, Call call, DrillCheck check, Map<String, String> environment) {
    return DeviceErrors.catchAsOutcome(
        () -> {
          String program = Objects.requireNonNull(check.command());
          List<String> words =
              new ArrayList<>(List.of(host.program(program).toAbsolutePath().toString(), ACTION));
          words.addAll(check.args());
          Subprocess command =
              new Subprocess(program, words)
                  .env("FENCELINE_PLAN", call.plan())
                  .env("FENCELINE_SITE", call.site())
                  .env("FENCELINE_TARGET", call.target());
          environment.forEach(command::env);
          Subprocess.Result result =
              DrillProcesses.mark(command, host, call).run(Deadlines.justBefore(call.deadline()));
          return result.exit() == 0
              ? Outcome.done(result.summary())
              : Outcome.failed(result.summary());
        });
  }
}
