package io.fenceline.drivers.exec;

import io.fenceline.driver.Call;
import io.fenceline.driver.Description;
import io.fenceline.driver.Device;
import io.fenceline.driver.Host;
import io.fenceline.driver.Layer;
import io.fenceline.driver.Outcome;
import io.fenceline.driver.Place;
import io.fenceline.driver.RouteDestination;
import io.fenceline.driver.SettingKind;
import io.fenceline.driver.Settings;
import io.fenceline.drivers.support.ActionOutput;
import io.fenceline.drivers.support.ActionRoute;
import io.fenceline.drivers.support.BuiltInDriver;
import io.fenceline.drivers.support.Subprocess;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** A route, or a hook around each move, that runs a program from the node's exec directory. */
public final class ExecRouteDriver extends BuiltInDriver {
  public ExecRouteDriver() {
    super("exec-route", kind(SettingKind.NOT_A_DESTINATION, "hold"));
  }

  @Override
  public Description describe(Settings settings) {
    return Description.builder(Layer.NETWORK, Place.LEADER, ExecProgram.identity(settings))
        .abilities(ActionRoute.abilities(settings))
        .local(true)
        .credentialKeys("secrets")
        .build();
  }

  @Override
  public Device open(Settings settings, Host host) {
    return new ExecRoute(new ExecProgram(settings, host));
  }

  private static final class ExecRoute extends ActionRoute {
    private final ExecProgram program;

    ExecRoute(ExecProgram program) {
      this.program = program;
    }

    @Override
    public void findPrograms(Call call) {
      program.find();
    }

    @Override
    protected Optional<ActionOutput> runCheck(Call call, @Nullable RouteDestination owner) {
      Subprocess.Result result = ExecProgram.runCheck(() -> command("check", call, owner), call);
      return result.exit() == ExecProgram.NO_SUCH_ACTION
          ? Optional.empty()
          : Optional.of(ActionOutput.of(result));
    }

    @Override
    protected Outcome runChange(String action, Call call, RouteDestination owner) {
      return ExecProgram.outcome(ExecProgram.run(command(action, call, owner), call));
    }

    private Subprocess command(String action, Call call, @Nullable RouteDestination owner) {
      Subprocess command = program.command(action, call);
      if (owner != null) {
        command
            .env("FENCELINE_OWNER", owner.site())
            .env("FENCELINE_OTHER_SITES", String.join(" ", owner.otherSites()));
        if (owner.host() != null) {
          command
              .env("FENCELINE_OWNER_HOST", owner.host())
              .env("FENCELINE_OWNER_PORT", Integer.toString(owner.port()));
        }
      }
      return command;
    }
  }
}
