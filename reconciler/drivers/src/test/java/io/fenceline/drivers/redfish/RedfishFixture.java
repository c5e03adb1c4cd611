package io.fenceline.drivers.redfish;

import io.fenceline.driver.Settings;
import io.fenceline.drivers.TestHost;
import io.fenceline.standins.redfish.PowerSwitch;
import io.fenceline.standins.redfish.RedfishBmc;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import javax.net.ssl.SSLContext;
import org.jspecify.annotations.Nullable;

/** A stand-in BMC whose host is on, and devices that know its login. */
final class RedfishFixture implements AutoCloseable {
  static final String PASSWORD = "open-sesame";
  static final InetSocketAddress ANY_PORT =
      new InetSocketAddress(InetAddress.getLoopbackAddress(), 0);

  final TestHost host = new TestHost(Path.of(""));
  final PowerSwitch power = PowerSwitch.unwired(true);
  final RedfishBmc bmc;

  RedfishFixture() {
    this(null);
  }

  RedfishFixture(@Nullable SSLContext tls) {
    bmc = RedfishBmc.start(ANY_PORT, "fence", PASSWORD, power, tls);
  }

  static Map<String, Object> settings(String url, Map<String, Object> more) {
    Map<String, Object> settings = new HashMap<>(more);
    settings.put("url", url);
    settings.put("username", "fence");
    settings.put("password", Map.of("secret", "bmc"));
    settings.put("connect_seconds", 60);
    return settings;
  }

  static RedfishDevice device(String url, TestHost host, Map<String, Object> more) {
    host.store("bmc", PASSWORD);
    return new RedfishDevice(new Settings(settings(url, more)), host, System::nanoTime);
  }

  RedfishDevice device(Map<String, Object> more) {
    return device(bmc.url(), host, more);
  }

  @Override
  public void close() {
    bmc.close();
  }
}
