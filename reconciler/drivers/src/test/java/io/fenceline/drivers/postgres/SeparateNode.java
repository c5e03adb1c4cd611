package io.fenceline.drivers.postgres;

import io.fenceline.driver.Call;
import io.fenceline.driver.DrillCheck;
import io.fenceline.driver.Outcome;
import io.fenceline.driver.Settings;
import io.fenceline.drivers.TestHost;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * Makes calls in a process of its own. Its arguments are a data directory, a port and the calls.
 */
public final class SeparateNode {
  private SeparateNode() {}

  public static void main(String[] arguments) {
    Map<String, Object> values =
        new HashMap<>(Map.of("data_dir", arguments[0], "port", Integer.parseInt(arguments[1])));
    Optional.ofNullable(System.getProperty("unit")).ifPresent(unit -> values.put("unit", unit));
    Settings settings = new Settings(values);
    // The server's home stands in for /run/postgresql.
    Path home = Path.of(arguments[0]).resolveSibling("");
    PostgresInstance instance =
        PostgresInstance.of(settings, new TestHost(home), List.of(Path.of("/run"), home));
    try (PostgresDevice device = new PostgresDevice(instance, step -> {})) {
      for (String name : List.of(arguments).subList(2, arguments.length)) {
        Call call = TestHost.call();
        Outcome outcome =
            switch (name) {
              case "install" -> device.installGate(call);
              case "permitStandby" -> device.permitStandby(call);
              case "permitPrimary" -> device.permitPrimary(call);
              case "fence" -> device.fence(call);
              case "restart" -> device.restart(call, () -> true);
              case "start" -> device.start(call);
              case "inspect" -> Outcome.done(device.inspect(call).problems().toString());
              case "unfence" -> device.unfence(call);
              case "check" -> Outcome.done(device.check(call).detail());
              case "makeCopy" -> device.makeCopy(call, (done, total) -> {});
              case "promoteCopy" -> device.promoteCopy(call);
              case "checkCopy" ->
                  device.checkCopy(
                      call,
                      new DrillCheck(
                          "up", "select 1", "1", null, List.of(), Duration.ofMinutes(1), null));
              case "removeCopy" -> device.removeCopy(call);
              default -> throw new IllegalArgumentException(name);
            };
        System.out.println(outcome.kind() + " " + outcome.detail());
      }
    }
  }
}
