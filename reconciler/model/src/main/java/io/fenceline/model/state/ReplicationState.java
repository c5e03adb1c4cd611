package io.fenceline.model.state;

import io.fenceline.model.plan.SiteName;
import io.fenceline.model.plan.SortedCopies;
import io.fenceline.model.plan.TargetName;
import io.soabase.recordbuilder.core.RecordBuilder;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Which standbys the owner's commits wait for. {@code io.fenceline.core.replication} has the
 * protocol.
 *
 * @param required the sites that the owner's node is to make commits wait for; null while Fenceline
 *     does not set that
 * @param inSync the in-sync set. Each of its sites holds every write that the last owner has
 *     acknowledged. It is always a subset of {@code required}
 * @param version when {@code required} last changed, or a site last left the set. A report about an
 *     earlier version adds nobody
 * @param reports the last report about each of the owner's workloads
 * @param relaxed set while an admin lets a {@code strict} plan write without its standbys
 */
@RecordBuilder
public record ReplicationState(
    @Nullable Set<SiteName> required,
    Set<SiteName> inSync,
    Tick version,
    Map<TargetName, CommitReport> reports,
    @Nullable TimedMark relaxed)
    implements ReplicationStateBuilder.With {
  public static final ReplicationState UNMANAGED =
      new ReplicationState(null, Set.of(), Tick.ZERO, Map.of(), null);

  public ReplicationState {
    required = required == null ? null : SortedCopies.copyOf(required);
    inSync = SortedCopies.copyOf(inSync);
    reports = SortedCopies.copyOf(reports);
  }

  /** A new version, in which commits are to wait for these sites and the set is empty. */
  public ReplicationState restarted(@Nullable Set<SiteName> sites, Tick now) {
    return new ReplicationState(sites, Set.of(), now, Map.of(), relaxed);
  }
}
