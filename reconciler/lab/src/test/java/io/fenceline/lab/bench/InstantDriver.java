package io.fenceline.lab.bench;

import io.fenceline.driver.Ability;
import io.fenceline.driver.Call;
import io.fenceline.driver.Description;
import io.fenceline.driver.Device;
import io.fenceline.driver.Driver;
import io.fenceline.driver.Fence;
import io.fenceline.driver.Host;
import io.fenceline.driver.Layer;
import io.fenceline.driver.Outcome;
import io.fenceline.driver.Place;
import io.fenceline.driver.Reading;
import io.fenceline.driver.Settings;
import java.util.Set;

/** A fence that is one flag in its node's memory, so that only Fenceline's own time is measured. */
public final class InstantDriver implements Driver {
  @Override
  public String name() {
    return "instant";
  }

  @Override
  public String schema() {
    return """
        {"type": "object", "additionalProperties": false,
         "properties": {"fenced": {"type": "boolean", "description": "How it starts."}}}
        """;
  }

  @Override
  public Description describe(Settings settings) {
    return new Description(Layer.WORKLOAD, Place.SITE, "", true, Set.of(Ability.FENCE), Set.of());
  }

  @Override
  public Device open(Settings settings, Host host) {
    return new Flag(settings.flag("fenced").orElse(false));
  }

  static final class Flag implements Fence {
    private volatile boolean fenced;

    Flag(boolean fenced) {
      this.fenced = fenced;
    }

    @Override
    public Reading check(Call call) {
      return fenced ? Reading.fenced(true, "set") : Reading.notFenced("clear");
    }

    @Override
    public Outcome fence(Call call) {
      fenced = true;
      return Outcome.done("set");
    }

    @Override
    public Outcome unfence(Call call) {
      fenced = false;
      return Outcome.done("cleared");
    }
  }
}
