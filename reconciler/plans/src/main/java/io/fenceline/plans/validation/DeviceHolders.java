package io.fenceline.plans.validation;

import io.fenceline.driver.SettingKind;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Whatever holds each device. A target that names a whole device, such as a BMC, is the same device
 * as a target that names one of its parts, such as one system behind that BMC.
 */
final class DeviceHolders<T> {
  private final Map<String, List<T>> byDevice = new HashMap<>();
  private final Map<String, List<T>> partsByWhole = new HashMap<>();
  private final Set<String> driversWithParts;

  /**
   * @param driversWithParts those with a setting of the kind {@link SettingKind#SELECTS_PART}
   */
  DeviceHolders(Set<String> driversWithParts) {
    this.driversWithParts = driversWithParts;
  }

  void add(String device, T holder) {
    byDevice.computeIfAbsent(device, unused -> new ArrayList<>(1)).add(holder);
    String whole = wholeOf(device);
    if (!whole.equals(device)) {
      partsByWhole.computeIfAbsent(whole, unused -> new ArrayList<>(1)).add(holder);
    }
  }

  Stream<T> holdersOf(String device) {
    String whole = wholeOf(device);
    Map<String, List<T>> overlapping = whole.equals(device) ? partsByWhole : byDevice;
    return Stream.concat(
        byDevice.getOrDefault(device, List.of()).stream(),
        overlapping.getOrDefault(whole, List.of()).stream());
  }

  /** The device that this one is a part of, or else itself. */
  private String wholeOf(String device) {
    int part = device.indexOf('#');
    return part >= 0 && driversWithParts.contains(device.substring(0, device.indexOf(':')))
        ? device.substring(0, part)
        : device;
  }
}
