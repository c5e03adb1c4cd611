package io.fenceline.plans.validation;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/**
 * Things filed by the device that they hold. A Redfish target that names no system means its BMC's
 * only one, whatever another target calls it.
 */
final class DeviceHolders<T> {
  private final Map<String, List<T>> byDevice = new HashMap<>();
  private final Map<String, List<T>> systemsByBmc = new HashMap<>();

  void add(String device, T holder) {
    byDevice.computeIfAbsent(device, unused -> new ArrayList<>(1)).add(holder);
    String bmc = bmcOf(device);
    if (!bmc.equals(device)) {
      systemsByBmc.computeIfAbsent(bmc, unused -> new ArrayList<>(1)).add(holder);
    }
  }

  Stream<T> holdersOf(String device) {
    String bmc = bmcOf(device);
    Map<String, List<T>> overlapping = bmc.equals(device) ? systemsByBmc : byDevice;
    return Stream.concat(
        byDevice.getOrDefault(device, List.of()).stream(),
        overlapping.getOrDefault(bmc, List.of()).stream());
  }

  /** The BMC of a Redfish system. Any other device is its own. */
  private static String bmcOf(String device) {
    int system = device.startsWith("redfish:") ? device.indexOf('#') : -1;
    return system < 0 ? device : device.substring(0, system);
  }
}
