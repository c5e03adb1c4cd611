package io.fenceline.drivers.exec;

import io.fenceline.driver.Call;
import io.fenceline.driver.Deadman;
import io.fenceline.driver.DrillCheck;
import io.fenceline.driver.Drillable;
import io.fenceline.driver.Host;
import io.fenceline.driver.Outcome;
import io.fenceline.driver.Readiness;
import io.fenceline.driver.ReadinessSource;
import io.fenceline.driver.Reading;
import io.fenceline.driver.Settings;
import io.fenceline.driver.Standby;
import io.fenceline.driver.StandbyRoute;
import io.fenceline.driver.StartGate;
import io.fenceline.drivers.support.ActionOutput;
import io.fenceline.drivers.support.DeviceErrors;
import io.fenceline.drivers.support.Subprocess;
import java.time.Duration;
import java.util.Optional;

/** A fence, a shield or a dead-man switch that is the operator's program. */
final class ExecDevice implements StartGate, Standby, ReadinessSource, Deadman, Drillable {
  private static final int WOULD_DISCARD = 65;

  private final Settings settings;
  private final ExecProgram program;
  private final ExecDrill drill;

  ExecDevice(Settings settings, Host host) {
    this.settings = settings;
    this.program = new ExecProgram(settings, host);
    this.drill = new ExecDrill(settings, program, host);
  }

  @Override
  public void findPrograms(Call call) {
    program.find();
  }

  @Override
  public Reading check(Call call) {
    return DeviceErrors.catchAsReading(
        () ->
            ActionOutput.of(ExecProgram.runCheck(() -> program.command("check", call), call))
                .reading());
  }

  @Override
  public Outcome fence(Call call) {
    return change("fence", call);
  }

  @Override
  public Outcome unfence(Call call) {
    return change("unfence", call);
  }

  @Override
  public Outcome standby(Call call, boolean discardDiverged) {
    return DeviceErrors.catchAsOutcome(
        () -> {
          Subprocess standby =
              program
                  .command("standby", call)
                  .env("FENCELINE_DISCARD_DIVERGED", String.valueOf(discardDiverged));
          Subprocess.Result result = ExecProgram.run(standby, call);
          return result.exit() == WOULD_DISCARD
              ? Outcome.diverged(result.summary())
              : ExecProgram.outcome(result);
        });
  }

  @Override
  public StandbyRoute route(Call call) {
    return new StandbyRoute(
        StandbyRoute.Kind.UNKNOWN,
        settings.text("command") + " decides that when its standby action runs");
  }

  @Override
  public Readiness readiness(Call call) {
    return DeviceErrors.catchAsReadiness(
        () -> {
          Subprocess.Result result = ExecProgram.run(program.command("ready", call), call);
          return result.exit() == ExecProgram.NO_SUCH_ACTION
              ? new Readiness(true, null, settings.text("command") + " has no ready action")
              : ActionOutput.of(result).readiness();
        });
  }

  @Override
  public Outcome arm(Call call) {
    return change("arm", call);
  }

  @Override
  public Outcome renew(Call call) {
    return change("renew", call);
  }

  @Override
  public Outcome disarm(Call call) {
    return change("disarm", call);
  }

  @Override
  public Outcome installGate(Call call) {
    return gateAction("install-gate", call);
  }

  @Override
  public Outcome permitStandby(Call call) {
    return gateAction("permit-standby", call);
  }

  @Override
  public Outcome permitPrimary(Call call) {
    return gateAction("permit-primary", call);
  }

  @Override
  public Outcome removeGate(Call call) {
    return gateAction("remove-gate", call);
  }

  @Override
  public Optional<Duration> measureLag(Call call) {
    return drill.measureLag(call);
  }

  @Override
  public Outcome makeCopy(Call call, CopyProgress progress) {
    return drill.makeCopy(call);
  }

  @Override
  public Outcome promoteCopy(Call call) {
    return drill.promoteCopy(call);
  }

  @Override
  public Outcome checkCopy(Call call, DrillCheck check) {
    return drill.checkCopy(call, check);
  }

  @Override
  public Outcome removeCopy(Call call) {
    return drill.removeCopy(call);
  }

  /**
   * Runs a start gate action, but only if the plan sets {@code start_gate}: a program might mistake
   * an unknown action for another. If the program then lacks the action, that is a failure, since
   * the plan relies on the gate.
   */
  private Outcome gateAction(String action, Call call) {
    if (!ExecDriver.hasStartGate(settings)) {
      return Outcome.unsupported("with.start_gate is not set");
    }
    Outcome outcome = change(action, call);
    return outcome.kind() == Outcome.Kind.UNSUPPORTED
        ? Outcome.failed(outcome.detail() + "; add it to the program, or remove with.start_gate")
        : outcome;
  }

  private Outcome change(String action, Call call) {
    return DeviceErrors.catchAsOutcome(
        () -> ExecProgram.outcome(ExecProgram.run(program.command(action, call), call)));
  }
}
