package io.fenceline.conformance;

import io.fenceline.driver.Driver;
import io.fenceline.driver.Perimeter;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.TestFactory;

/**
 * Tests one driver, with one set of settings, against a device that the subclass works.
 *
 * <p>The checks that apply follow from the driver's description: a fence or a shield, a dead-man
 * switch, a probe that only reads, or a route, whose test extends {@link RouteConformance}. They
 * run in turn on one device, so a {@code @BeforeEach} method starts it once for all of them. Each
 * opens the driver afresh, and ends by looking for secrets in what the driver said and for anything
 * that it left behind.
 */
public abstract class DriverConformance {
  protected DriverConformance() {}

  /** The driver to test. Asked for once. */
  protected abstract Driver driver();

  /** The target's {@code with} field. A secret is {@code Map.of("secret", NAME)}. */
  protected abstract Map<String, Object> settings();

  /**
   * The device's real state, read without the driver: whether the fence holds, the shield is up or
   * the switch runs. It is not asked of a probe.
   */
  protected abstract boolean isEngaged() throws Exception;

  /** Puts the device into a fault until the result is run. {@link Relay} does two for TCP. */
  protected abstract Repair cause(Fault fault) throws Exception;

  /** How many connections or sessions the driver holds on the device; 0 where it has none. */
  protected abstract int openConnections() throws Exception;

  /** The node's secrets by name. Values need 8 characters, so that none appears by chance. */
  protected Map<String, String> secrets() {
    return Map.of();
  }

  /** The node's exec directory, if the driver runs programs from it. */
  protected Optional<Path> execDir() {
    return Optional.empty();
  }

  /** What to block, if the target is a shield. */
  protected Optional<Perimeter> perimeter() {
    return Optional.empty();
  }

  /** Other settings for the same device, which must have the same identity. */
  protected List<Map<String, Object>> otherSpellings() {
    return List.of();
  }

  /** The faults that this kind of device cannot have. Their checks are left out. */
  protected Set<Fault> impossibleFaults() {
    return Set.of();
  }

  /** Counts the device's restarts or switchings, to which a repeated change must add none. */
  protected long disruptions() throws Exception {
    return 0;
  }

  /** Whether a process is the device's own, such as a server that the driver starts. */
  protected boolean belongsToDevice(ProcessHandle process) {
    return false;
  }

  /**
   * Whether a change may restart a dead or hung device, as a driver on the device's own host can.
   * Such a change may then fail as well as go unanswered.
   */
  protected boolean revivesDevice() {
    return false;
  }

  /** How many idle connections a pool that all the driver's devices share may keep. */
  protected int pooledConnections() {
    return 0;
  }

  /** Required of a driver with the ability {@code START_GATE}. */
  protected WorkloadHost workloadHost() {
    throw new AssertionError("the driver has the ability START_GATE, so override workloadHost()");
  }

  /** Required of a driver with the ability {@code POWER_RESTORE}. */
  protected RestoreSetting restoreSetting() {
    throw new AssertionError(
        "the driver has the ability POWER_RESTORE, so override restoreSetting()");
  }

  /** The deadline of a call that must succeed. */
  protected Duration patience() {
    return Duration.ofSeconds(90);
  }

  /** The deadline of a call that cannot succeed. */
  protected Duration shortDeadline() {
    return Duration.ofMillis(500);
  }

  /** How long a call may take to notice its deadline, and what it started may take to end. */
  protected Duration grace() {
    return Duration.ofSeconds(10);
  }

  /** One test for each check that applies to the driver. */
  @TestFactory
  public final Stream<DynamicTest> conforms() {
    DriverUnderTest subject = new DriverUnderTest(this);
    return Stream.of(ConformanceCheck.values())
        .filter(check -> check.appliesTo(subject))
        .map(check -> DynamicTest.dynamicTest(check.title(), () -> check.run(subject)));
  }
}
