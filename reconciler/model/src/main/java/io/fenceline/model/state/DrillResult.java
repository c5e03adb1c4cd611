package io.fenceline.model.state;

import io.fenceline.model.plan.SiteName;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What a drill found, for the audit report. A figure is null if the drill did not get that far.
 *
 * @param failures why it did not pass; empty if it did
 * @param detectionSeconds the plan's {@code detect_seconds}, if it fails over automatically
 * @param recoverySeconds that, plus the measured promotion
 * @param lagSeconds how long the standby took to hold what the owner had when the drill began; zero
 *     if it held every acknowledged write
 * @param checks the plan's {@code drill.checks}
 * @param devices the reading of each fence, shield and route
 */
public record DrillResult(
    SiteName site,
    List<String> failures,
    long copiedBytes,
    @Nullable Duration copySeconds,
    @Nullable Duration promotionSeconds,
    @Nullable Duration detectionSeconds,
    @Nullable Duration recoverySeconds,
    @Nullable Duration rtoSeconds,
    @Nullable Duration lagSeconds,
    @Nullable Duration rpoSeconds,
    List<Item> checks,
    List<Item> devices,
    List<String> notTested) {

  /** One check, or one device's reading. */
  public record Item(String name, boolean passed, String detail) {}
}
