package io.fenceline.core.replication;

import io.fenceline.driver.CommitState;
import io.fenceline.model.plan.SiteName;
import io.fenceline.model.state.CommitReport;
import io.fenceline.model.state.PlanState;
import io.fenceline.model.state.ReplicationState;
import io.fenceline.model.state.Tick;
import java.time.Duration;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * The owner's half of the protocol, for one primary at one generation. Its node gives it each
 * reading, with the plan's state and the time. It says when the setting must be changed, and turns
 * positions into the {@link CommitReport} that the leader decides on. It is in memory only: after a
 * restart of the node, the setting is applied and confirmed again.
 */
public final class CommitMonitor {
  private final Map<SiteName, Confirmations> standbys = new TreeMap<>();
  private final Confirmations released = new Confirmations(true);

  /** Members of the in-sync set that commits were found not to wait for, or that went backwards. */
  private final Set<SiteName> suspects = new TreeSet<>();

  /** The version whose setting is known to be in force. */
  private @Nullable Tick applied;

  /** The end of the log, first read after that. No later commit was acknowledged without them. */
  private @Nullable Long barrier;

  private @Nullable Long lastWritten;

  /** Whether the setting must be applied, going by a reading that was just taken. */
  public boolean mustApply(PlanState state, CommitState reading) {
    ReplicationState replication = state.replication();
    Set<SiteName> waitsFor = waitsFor(reading);
    if (!Objects.equals(waitsFor, replication.required())) {
      applied = null;
      replication.inSync().stream()
          .filter(site -> waitsFor == null || !waitsFor.contains(site))
          .forEach(suspects::add);
    } else if (waitsFor == null) {
      return false;
    }
    return state.isEnforced() && !replication.version().equals(applied);
  }

  /** The driver has said that the setting of a version is in force. */
  public void applied(Tick version) {
    applied = version;
    barrier = null;
  }

  /** The primary could not be read. Its standbys cannot be blamed for that time. */
  public CommitReport unread(PlanState state, String why) {
    released.stalledSince = null;
    standbys.values().forEach(standby -> standby.stalledSince = null);
    return CommitReport.unread(state.replication().version(), suspects, why);
  }

  /**
   * Takes in a reading.
   *
   * @param problem why the setting could not be applied, if it could not
   */
  public CommitReport report(
      PlanState state, CommitState reading, Duration now, @Nullable String problem) {
    ReplicationState replication = state.replication();
    Set<SiteName> required = replication.required();
    if (lastWritten != null && reading.written() < lastWritten) {
      // Someone has put older data under the primary, so the positions seen so far mean nothing.
      standbys.clear();
      applied = null;
    }
    boolean inForce = !mustApply(state, reading) && replication.version().equals(applied);
    if (inForce && barrier == null) {
      barrier = reading.written();
    }
    Duration limit = state.plan().replication().degradeAfter();
    released.observe(reading.released(), reading.written(), now, limit);
    Set<SiteName> keepingUp = new TreeSet<>();
    Set<SiteName> holdingAll = new TreeSet<>();
    if (required != null) {
      for (SiteName site : state.plan().sites().keySet()) {
        Long confirmed = reading.confirmed().get(site.value());
        Confirmations standby =
            standbys.computeIfAbsent(site, name -> new Confirmations(required.contains(name)));
        if (confirmed != null && confirmed < standby.highest) {
          suspects.add(site);
        } else if (confirmed != null
            && inForce
            && required.contains(site)
            && confirmed >= Objects.requireNonNull(barrier)) {
          holdingAll.add(site);
        }
        standby.observe(confirmed, reading.written(), now, limit);
        if (standby.keepingUp) {
          keepingUp.add(site);
        }
      }
    }
    suspects.removeAll(holdingAll);
    suspects.retainAll(replication.inSync());
    lastWritten = reading.written();
    return new CommitReport(
        replication.version(),
        true,
        keepingUp,
        holdingAll,
        suspects,
        released.hasStalled(now, limit),
        reading.needed(),
        reading.eligible(),
        problem);
  }

  private static @Nullable Set<SiteName> waitsFor(CommitState reading) {
    return reading.waitsFor() == null
        ? null
        : reading.waitsFor().stream().map(SiteName::new).collect(Collectors.toSet());
  }

  /**
   * How one position follows the end of the log. A standby that is slow but advancing is kept, and
   * slows the commits down. One that was lost must catch up before commits wait for it again.
   */
  private final class Confirmations {
    private long highest = Long.MIN_VALUE;
    private long last = Long.MIN_VALUE;
    private @Nullable Duration stalledSince;
    private boolean keepingUp;

    Confirmations(boolean keepingUp) {
      this.keepingUp = keepingUp;
    }

    void observe(@Nullable Long position, long written, Duration now, Duration limit) {
      if (position != null && (position >= written || position > last)) {
        stalledSince = null;
        keepingUp |= position >= Objects.requireNonNullElse(lastWritten, written);
      } else if (stalledSince == null) {
        stalledSince = now;
      }
      keepingUp &= !hasStalled(now, limit);
      if (position != null) {
        last = position;
        highest = Math.max(highest, position);
      }
    }

    boolean hasStalled(Duration now, Duration limit) {
      return stalledSince != null && now.minus(stalledSince).compareTo(limit) >= 0;
    }
  }
}
