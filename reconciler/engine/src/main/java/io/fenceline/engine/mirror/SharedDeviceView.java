package io.fenceline.engine.mirror;

import io.fenceline.engine.store.SharedDeviceChange;
import io.fenceline.engine.store.Stored;
import io.fenceline.kernel.OtherDeviceUsers;
import io.fenceline.kernel.SharedDeviceUsage;
import io.fenceline.model.plan.PlanName;
import io.soabase.recordbuilder.core.RecordBuilder;
import java.util.Collections;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * The plans that use one shared power device and its interlock records, as of one revision.
 *
 * @param lastChange the last call that switched the device
 * @param change how far that call has got
 * @param vetoRevision the revision of the veto record, or zero if there is none
 */
@RecordBuilder
public record SharedDeviceView(
    Map<PlanName, SharedDeviceUsage> usages,
    @Nullable Stored<SharedDeviceChange> lastChange,
    OtherDeviceUsers.@Nullable PowerCall change,
    long vetoRevision)
    implements SharedDeviceViewBuilder.With {
  static final SharedDeviceView NONE = new SharedDeviceView(Map.of(), null, null, 0);

  SharedDeviceView withUsage(PlanName plan, @Nullable SharedDeviceUsage usage) {
    if (Objects.equals(usages.get(plan), usage)) {
      return this;
    }
    Map<PlanName, SharedDeviceUsage> all = new TreeMap<>(usages);
    all.compute(plan, (same, old) -> usage);
    return withUsages(Collections.unmodifiableMap(all));
  }
}
