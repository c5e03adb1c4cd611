package io.fenceline.engine.mirror;

import io.fenceline.core.evidence.Sharers;
import io.fenceline.core.evidence.Stake;
import io.fenceline.core.plan.PlanName;
import io.fenceline.engine.records.Firing;
import io.fenceline.engine.records.Stored;
import java.util.Collections;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * One shared power device, as of one revision.
 *
 * @param change how far the firing has got
 * @param vetoRevision zero while there is no such record
 */
public record DeviceView(
    Map<PlanName, Stake> stakes,
    @Nullable Stored<Firing> firing,
    Sharers.@Nullable Change change,
    long vetoRevision) {
  static final DeviceView NONE = new DeviceView(Map.of(), null, null, 0);

  DeviceView with(PlanName plan, @Nullable Stake stake) {
    if (Objects.equals(stakes.get(plan), stake)) {
      return this;
    }
    Map<PlanName, Stake> all = new TreeMap<>(stakes);
    all.compute(plan, (same, old) -> stake);
    return new DeviceView(Collections.unmodifiableMap(all), firing, change, vetoRevision);
  }

  DeviceView with(Sharers.@Nullable Change value) {
    return new DeviceView(stakes, firing, value, vetoRevision);
  }

  DeviceView firedBy(@Nullable Stored<Firing> value) {
    return new DeviceView(stakes, value, change, vetoRevision);
  }

  DeviceView vetoedAt(long revision) {
    return new DeviceView(stakes, firing, change, revision);
  }
}
