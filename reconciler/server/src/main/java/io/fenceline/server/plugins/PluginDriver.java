package io.fenceline.server.plugins;

import io.fenceline.driver.Description;
import io.fenceline.driver.Device;
import io.fenceline.driver.DeviceException;
import io.fenceline.driver.Driver;
import io.fenceline.driver.Host;
import io.fenceline.driver.SettingKind;
import io.fenceline.driver.Settings;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import java.time.Duration;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Wraps a plugin's driver and its devices, so that all their code runs with the plugin's class
 * loader as the thread's context loader.
 */
final class PluginDriver implements Driver {
  private static final int MAX_STUCK = 8;

  private final Driver driver;
  private final PluginClassLoader loader;
  private final Duration timeout;
  private final String name;
  private final String schema;
  private final Map<SettingKind, Set<String>> settingKinds;

  /** Descriptions that ran out of time. Each holds a thread, and every poll of Git asks again. */
  private final Map<Settings, Future<?>> stuck = new ConcurrentHashMap<>();

  PluginDriver(Driver driver, PluginClassLoader loader, Duration timeout) {
    this.driver = driver;
    this.loader = loader;
    this.timeout = timeout;
    this.name = Objects.requireNonNull(driver.name(), "name() returned null");
    this.schema = Objects.requireNonNull(driver.schema(), "schema() returned null");
    // Copied, so that no collection of the plugin's runs its code outside its class loader.
    this.settingKinds =
        Objects.requireNonNull(driver.settingKinds(), "settingKinds() returned null")
            .entrySet()
            .stream()
            .collect(
                Collectors.toUnmodifiableMap(
                    Map.Entry::getKey, kind -> Set.copyOf(kind.getValue())));
  }

  @Override
  public String name() {
    return name;
  }

  @Override
  public String schema() {
    return schema;
  }

  @Override
  public Map<SettingKind, Set<String>> settingKinds() {
    return settingKinds;
  }

  /**
   * Has a time limit, since a describe() that hung would keep every later commit from being read.
   */
  @Override
  public Description describe(Settings settings) {
    stuck.values().removeIf(Future::isDone);
    if (stuck.containsKey(settings) || stuck.size() >= MAX_STUCK) {
      throw new DeviceException("an earlier call of its describe() has not returned");
    }
    Future<Description> description = loader.start(() -> driver.describe(settings));
    try {
      return description.get(timeout.toMillis(), TimeUnit.MILLISECONDS);
    } catch (ExecutionException e) {
      throw e.getCause() instanceof DeviceException refusal
          ? refusal
          : new DeviceException(Objects.requireNonNullElse(e.getCause(), e).getClass().getName());
    } catch (TimeoutException e) {
      stuck.put(settings, description);
      throw new DeviceException("its describe() did not return in " + timeout.toSeconds() + " s");
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new DeviceException("its describe() was interrupted");
    }
  }

  @Override
  public Device open(Settings settings, Host host) {
    Device device = Objects.requireNonNull(loader.run(() -> driver.open(settings, host)));
    InvocationHandler underItsLoader =
        (proxy, method, arguments) -> {
          try {
            return loader.run(() -> method.invoke(device, arguments));
          } catch (InvocationTargetException e) {
            throw Objects.requireNonNullElse(e.getCause(), e);
          }
        };
    Class<?>[] abilities = apiInterfaces(device.getClass()).distinct().toArray(Class<?>[]::new);
    return (Device)
        Proxy.newProxyInstance(Device.class.getClassLoader(), abilities, underItsLoader);
  }

  private static Stream<Class<?>> apiInterfaces(Class<?> type) {
    if (type.isInterface() && type.getPackageName().equals(Device.class.getPackageName())) {
      return Stream.of(type);
    }
    return Stream.concat(Stream.of(type.getInterfaces()), Stream.ofNullable(type.getSuperclass()))
        .flatMap(PluginDriver::apiInterfaces);
  }
}
