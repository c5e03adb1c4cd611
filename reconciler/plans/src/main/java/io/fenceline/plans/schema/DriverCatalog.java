package io.fenceline.plans.schema;

import io.fenceline.driver.Description;
import io.fenceline.driver.DeviceException;
import io.fenceline.driver.Driver;
import io.fenceline.driver.RouteDevice;
import io.fenceline.driver.SettingKind;
import io.fenceline.model.plan.ClientRoute;
import io.fenceline.model.plan.NodeName;
import io.fenceline.model.plan.Target;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.ServiceLoader;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;

/** The installed drivers, by name. */
public final class DriverCatalog {
  /** The driver of a site's probe, which no target may name. */
  public static final String PROBE = "probe";

  private final Map<String, Driver> drivers = new TreeMap<>();
  private final Map<String, String> origins = new TreeMap<>();
  private String missingDriverPrefix = "no driver is named ";

  public DriverCatalog(List<? extends Driver> drivers) {
    for (Driver driver : drivers) {
      if (this.drivers.put(driver.name(), driver) != null) {
        throw new IllegalArgumentException(
            "two drivers are named " + driver.name() + "; take one off the class path");
      }
    }
  }

  /** The drivers on the class path. */
  public static DriverCatalog installed() {
    return new DriverCatalog(
        ServiceLoader.load(Driver.class).stream().map(ServiceLoader.Provider::get).toList());
  }

  /**
   * These and one more.
   *
   * @param origin the jar that it came from
   * @throws IllegalArgumentException if its name or schema cannot be used
   */
  public DriverCatalog with(Driver driver, String origin) {
    Optional<String> breach = DriverContract.violation(driver);
    if (breach.isPresent()) {
      throw new IllegalArgumentException(breach.get());
    }
    Driver namesake = drivers.get(driver.name());
    if (namesake != null) {
      throw new IllegalArgumentException(
          "there is already a driver named %s (%s); remove or rename one"
              .formatted(driver.name(), origin(namesake)));
    }
    DriverCatalog more = new DriverCatalog(all());
    more.drivers.put(driver.name(), driver);
    more.origins.putAll(origins);
    more.origins.put(driver.name(), origin);
    return more;
  }

  /** The same drivers as a node's, so that an error says who lacks one. */
  public DriverCatalog onNode(NodeName node) {
    DriverCatalog same = new DriverCatalog(all());
    same.origins.putAll(origins);
    same.missingDriverPrefix = "node " + node + " has no driver named ";
    return same;
  }

  String noSuchDriver(String quotedName) {
    return missingDriverPrefix + quotedName;
  }

  /** The driver's jar, or "built-in". */
  public String origin(Driver driver) {
    return origins.getOrDefault(driver.name(), "built-in");
  }

  public Optional<Driver> find(String name) {
    return Optional.ofNullable(drivers.get(name));
  }

  /** Empty if the target's driver is missing, or is of a version that refuses its settings. */
  public Optional<Description> describe(Target target) {
    try {
      return find(target.driver()).map(driver -> driver.describe(target.settings()));
    } catch (DeviceException refused) {
      return Optional.empty();
    }
  }

  /** The drivers that a target may name, in name order. */
  public List<Driver> forTargets() {
    return drivers.values().stream()
        .filter(driver -> !driver.name().equals(PROBE) && !isForRoutes(driver))
        .toList();
  }

  /** The drivers that a route may name, by the name that a plan uses. */
  public Map<String, Driver> forRoutes() {
    Map<String, Driver> found = new TreeMap<>();
    drivers.values().stream()
        .filter(DriverCatalog::isForRoutes)
        .forEach(driver -> found.put(ClientRoute.nameInPlan(driver.name()), driver));
    return found;
  }

  static boolean isForRoutes(Driver driver) {
    return driver.name().endsWith(RouteDevice.DRIVER_SUFFIX);
  }

  /** The names of the drivers that have a setting of this kind. */
  public Set<String> namesWithSetting(SettingKind kind) {
    return drivers.values().stream()
        .filter(driver -> driver.settingKinds().containsKey(kind))
        .map(Driver::name)
        .collect(Collectors.toSet());
  }

  /** Every driver, in name order. */
  public List<Driver> all() {
    return List.copyOf(drivers.values());
  }
}
