package io.fenceline.drivers.ipmi;

import static org.awaitility.Awaitility.await;

import io.fenceline.conformance.DriverConformance;
import io.fenceline.conformance.Fault;
import io.fenceline.conformance.Repair;
import io.fenceline.conformance.RestoreSetting;
import io.fenceline.driver.Device;
import io.fenceline.driver.Driver;
import io.fenceline.driver.Settings;
import io.fenceline.drivers.TestHost;
import io.fenceline.testkit.Services;
import io.fenceline.testkit.netns.IpmiSim;
import java.io.IOException;
import java.net.DatagramSocket;
import java.net.InetAddress;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.io.TempDir;

/** The real ipmitool, and OpenIPMI's simulator. */
class IpmiConformanceTest extends DriverConformance {
  private static final Duration TIMEOUT = Duration.ofSeconds(90);

  private final int port = Services.freePort();
  private final AtomicLong switchings = new AtomicLong();
  private final ModelledRestorePolicy policy = new ModelledRestorePolicy();
  private volatile boolean on = true;
  private volatile boolean stuck;
  @TempDir Path dir;
  @AutoClose private IpmiSim sim;

  @BeforeEach
  void start() {
    switchings.set(0);
    sim = new IpmiSim(dir, "127.0.0.1", port, UnaryOperator.identity(), this::turn);
    sim.report(on);
    TestHost host = new TestHost(dir);
    host.store("bmc", IpmiSim.PASSWORD);
    Device bmc = driver().open(new Settings(with("reply_seconds", 2)), host);
    await().atMost(TIMEOUT).until(() -> bmc.check(TestHost.call()).answered());
  }

  private void turn(boolean wanted) {
    if (!stuck) {
      on = wanted;
      sim.report(wanted);
    }
    switchings.incrementAndGet();
  }

  private Map<String, Object> with(String key, Object value) {
    Map<String, Object> settings = new HashMap<>(settings());
    settings.put(key, value);
    return settings;
  }

  @Override
  protected Driver driver() {
    return new IpmiDriver(
        (settings, host) -> policy.inFrontOf(new Ipmitool(settings, host, System::nanoTime)));
  }

  @Override
  protected RestoreSetting restoreSetting() {
    return policy;
  }

  @Override
  protected Map<String, Object> settings() {
    return Map.of(
        "host",
        "127.0.0.1",
        "port",
        port,
        "username",
        IpmiSim.USER,
        "password",
        Map.of("secret", "bmc"),
        "reply_seconds",
        20);
  }

  @Override
  protected List<Map<String, Object>> otherSpellings() {
    return List.of(with("username", "another"));
  }

  @Override
  protected Map<String, String> secrets() {
    return Map.of("bmc", IpmiSim.PASSWORD);
  }

  @Override
  protected boolean isEngaged() {
    return !on;
  }

  @Override
  protected long disruptions() {
    return sim.requests().stream().filter(request -> request.startsWith("set power")).count();
  }

  /** RMCP+ is UDP. */
  @Override
  protected int openConnections() {
    return 0;
  }

  /** The password never crosses the wire. */
  @Override
  protected Set<Fault> impossibleFaults() {
    return Set.of(Fault.ECHOING);
  }

  @Override
  protected Repair cause(Fault fault) throws IOException {
    if (fault == Fault.LYING) {
      stuck = true;
      return () -> {
        await().atMost(TIMEOUT).until(() -> switchings.get() == disruptions());
        stuck = false;
      };
    }
    sim.close();
    if (fault == Fault.DEAD) {
      return this::start;
    }
    DatagramSocket deaf = new DatagramSocket(port, InetAddress.getLoopbackAddress());
    return () -> {
      deaf.close();
      start();
    };
  }
}
