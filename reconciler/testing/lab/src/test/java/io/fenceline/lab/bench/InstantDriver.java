package io.fenceline.lab.bench;

import static java.nio.charset.StandardCharsets.UTF_8;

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
import java.io.File;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** A fence that is one flag in its node's memory, so that only Fenceline's own time is measured. */
public final class InstantDriver implements Driver {
  /** Not in the devices, which a node may close and open again. */
  private final Map<String, Boolean> flags = new ConcurrentHashMap<>();

  @Override
  public String name() {
    return "instant";
  }

  @Override
  public String schema() {
    return """
        {"type": "object", "additionalProperties": false,
         "properties": {
           "fenced": {"type": "boolean", "description": "How it starts."},
           "dark_with": {"type": "string",
             "description": "While this file exists it does not answer, and notes each fence there."}}}
        """;
  }

  @Override
  public Description describe(Settings settings) {
    return new Description(Layer.WORKLOAD, Place.SITE, "", true, Set.of(Ability.FENCE), Set.of());
  }

  @Override
  public Device open(Settings settings, Host host) {
    return new Flag(
        flags,
        settings.flag("fenced").orElse(false),
        settings.optionalText("dark_with").map(File::new).orElse(null));
  }

  private record Flag(Map<String, Boolean> flags, boolean atFirst, @Nullable File darkWith)
      implements Fence {
    @Override
    public Reading check(Call call) {
      if (isDark()) {
        return Reading.noAnswer("dark");
      }
      return flags.getOrDefault(key(call), atFirst)
          ? Reading.fenced(true, "set")
          : Reading.notFenced("clear");
    }

    @Override
    public Outcome fence(Call call) {
      if (isDark()) {
        note(call);
        return Outcome.noAnswer("dark");
      }
      flags.put(key(call), true);
      return Outcome.done("set");
    }

    @Override
    public Outcome unfence(Call call) {
      flags.put(key(call), false);
      return Outcome.done("cleared");
    }

    private boolean isDark() {
      return darkWith != null && darkWith.exists();
    }

    private void note(Call call) {
      try (OutputStream log = new FileOutputStream(darkWith, true)) {
        log.write((call.plan() + " " + System.currentTimeMillis() + "\n").getBytes(UTF_8));
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }

    private static String key(Call call) {
      return call.plan() + "/" + call.site() + "/" + call.target();
    }
  }
}
