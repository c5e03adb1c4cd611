package io.fenceline.drivers.fenceagent;

import io.fenceline.driver.Call;
import io.fenceline.driver.DeviceException;
import io.fenceline.driver.Fence;
import io.fenceline.driver.Host;
import io.fenceline.driver.Outcome;
import io.fenceline.driver.Reading;
import io.fenceline.driver.Settings;
import io.fenceline.driver.Transience;
import io.fenceline.drivers.support.DeviceErrors;
import io.fenceline.drivers.support.NoAnswerException;
import io.fenceline.drivers.support.Subprocess;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;

/**
 * Runs the agent for one plug. Where an agent's "off" cannot be trusted, a second run confirms it.
 */
final class FenceAgentDevice implements Fence {
  private static final int IS_ON = 0;
  private static final int IS_OFF = 2;

  /**
   * Every failure exits 1, so only these messages of the agents' library show that the device did
   * not answer.
   */
  private static final Pattern UNREACHABLE =
      Pattern.compile("Connection timed out|Connection lost|Timeout: No Response");

  private final Settings settings;
  private final Host host;
  private final InstalledAgents installed;

  FenceAgentDevice(Settings settings, Host host, InstalledAgents installed) {
    this.settings = settings;
    this.host = host;
    this.installed = installed;
  }

  @Override
  public void findPrograms(Call call) {
    installed.find(FenceAgent.of(settings).name());
  }

  @Override
  public Reading check(Call call) {
    return DeviceErrors.catchAsReading(() -> reading(run("status", call), call));
  }

  @Override
  public Optional<Transience> transience(Call call, Reading now) {
    FenceAgent agent = new FenceAgent(settings.text("agent"));
    Optional<String> doubt = agent.whyNeverDurable();
    if (doubt.isPresent()) {
      return Optional.of(new Transience(doubt.get(), agent.alternative()));
    }
    return settings.flag("durable").orElse(false)
        ? Optional.empty()
        : Optional.of(
            new Transience(
                "an agent cannot tell whether the host stays off after a power cycle",
                "set the device to stay off when power returns, then commit with.durable: true"));
  }

  @Override
  public Outcome fence(Call call) {
    return change("off", call);
  }

  @Override
  public Outcome unfence(Call call) {
    return change("on", call);
  }

  /**
   * Both the exit status and the output must say off. Python also exits 2 when a script is missing.
   */
  private Reading reading(Subprocess.Result result, Call call) {
    List<String> said =
        result.out().lines().map(String::strip).filter(line -> line.startsWith("Status:")).toList();
    String agent = settings.text("agent");
    if (result.exit() == IS_OFF && !result.truncated() && said.equals(List.of("Status: OFF"))) {
      return confirmOff(call);
    }
    if (result.exit() == IS_ON && said.equals(List.of("Status: ON"))) {
      return Reading.notFenced(agent + " says on");
    }
    throw failure(result);
  }

  private Reading confirmOff(Call call) {
    FenceAgent agent = FenceAgent.of(settings);
    AgentOptions options = AgentOptions.of(agent, settings);
    String saysOff = agent.name() + " says off";
    Optional<String> listAction = PlugList.action(agent);
    if (listAction.isPresent()) {
      Subprocess.Result list = run(listAction.get(), call);
      if (list.exit() != 0) {
        throw failure(list);
      }
      if (!PlugList.confirms(agent, options, list.out())) {
        return Reading.unknown(
            saysOff + ", but its " + listAction.get() + " does not confirm that plug");
      }
    }
    if (agent.usesReservations()) {
      Optional<String> opening =
          new ScsiReservations(agent, options, installed, call.deadline()).whyHostCanStillWrite();
      if (opening.isPresent()) {
        return Reading.notFenced(saysOff + ", but " + opening.get());
      }
    }
    boolean durable = settings.flag("durable").orElse(false);
    return Reading.fenced(durable, saysOff + (durable ? ", which the plan declares durable" : ""));
  }

  private Outcome change(String action, Call call) {
    return DeviceErrors.catchAsOutcome(
        () -> {
          Subprocess.Result result = run(action, call);
          if (result.exit() != 0) {
            throw failure(result);
          }
          return Outcome.done(result.summary());
        });
  }

  private static DeviceException failure(Subprocess.Result result) {
    return UNREACHABLE.matcher(result.err()).find()
        ? new NoAnswerException(result.summary())
        : new DeviceException(result.summary());
  }

  private Subprocess.Result run(String action, Call call) {
    FenceAgent agent = FenceAgent.of(settings);
    AgentOptions options = AgentOptions.of(agent, settings);
    Path program = installed.find(agent.name());
    AgentMetadata metadata = installed.metadata(agent, program, call.deadline());
    AgentInput input = new AgentInput(agent, metadata, options, host);
    options.plain("status_file").ifPresent(DummyStatusFile::check);
    return new Subprocess(agent.name() + " " + action, List.of(program.toString()))
        .env("PYTHONIOENCODING", "utf-8")
        .input(
            action.startsWith("list")
                ? input.withListAction(action, PlugList.filter(agent, options))
                : input.withAction(action))
        .masking(input.secrets())
        .run(call.deadline());
  }
}
