package io.fenceline.sim.scenario;

import io.fenceline.model.command.Command;
import io.fenceline.model.plan.Generation;
import io.fenceline.model.plan.SiteName;
import java.time.Duration;
import java.util.Optional;

/** An operator's steps. */
final class CommandSteps {
  private CommandSteps() {}

  static Optional<Command> parse(StepWords words) {
    Generation expected =
        words.value("generation").map(value -> new Generation(Long.parseLong(value))).orElse(null);
    Integer level = words.value("level").map(Integer::valueOf).orElse(null);
    return Optional.ofNullable(
        switch (words.verb()) {
          case "failover" ->
              Command.Failover.to(words.site())
                  .withPlanned(words.has("planned"))
                  .withDryRun(words.has("dry-run"))
                  .withExpectedGeneration(expected)
                  .withAcceptDataLoss(words.has("accept-data-loss"))
                  .withAttestation(
                      words.value("attest").map(SiteName::new).stream().toList(), "it is down")
                  .withAcceptUnknownLoss(words.has("accept-unknown-loss"));
          case "attest" -> new Command.Attest(words.site(), expected);
          case "abort" -> new Command.Abort(words.has("accept-data-loss"));
          case "decommission" ->
              new Command.Decommission(words.site(), words.value("release").stream().toList());
          case "fence" -> new Command.FenceSite(words.site(), level);
          case "check" -> new Command.CheckSite(words.site(), level);
          case "standby" ->
              Command.ReturnToStandby.at(words.site())
                  .withDryRun(words.has("dry-run"))
                  .withDiscardDiverged(words.has("discard-diverged"))
                  .withTimeout(
                      words.seconds("timeout").orElse(Command.ReturnToStandby.DEFAULT_TIMEOUT))
                  .withExpectedGeneration(expected);
          case "restart" -> {
            Command.Restart restart =
                Command.Restart.at(words.value("site").map(SiteName::new).orElse(null))
                    .withDryRun(words.has("dry-run"))
                    .withExpectedGeneration(expected);
            yield words.seconds("timeout").map(restart::withTimeout).orElse(restart);
          }
          case "drill" ->
              new Command.Drill(
                  words.value("site").map(SiteName::new).orElse(null),
                  words.seconds("keep").orElse(Duration.ZERO));
          case "cancel-drill" -> new Command.CancelDrill();
          case "prepare" -> new Command.Prepare(words.site(), words.seconds("for").orElseThrow());
          case "pause" -> new Command.Pause(words.seconds("for").orElse(null));
          case "relax" -> new Command.Relax(words.seconds("for").orElseThrow(), false);
          case "resume" -> new Command.Resume();
          case "approve" -> Command.Approve.ANY_COMMIT;
          case "recover" ->
              Command.Recover.to(words.site())
                  .withDryRun(words.has("dry-run"))
                  .withAcceptDataLoss(words.has("accept-data-loss"));
          default -> null;
        });
  }
}
