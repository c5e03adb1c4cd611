package io.fenceline.core.sharedpower;

import static java.util.Objects.requireNonNull;

import io.fenceline.core.kernel.Draft;
import io.fenceline.core.kernel.Facts;
import io.fenceline.core.kernel.Ledger;
import io.fenceline.core.kernel.Rule;
import io.fenceline.core.kernel.SiteEvidence;
import io.fenceline.driver.FenceState;
import io.fenceline.driver.Layer;
import io.fenceline.driver.Machine;
import io.fenceline.model.plan.SiteName;
import io.fenceline.model.plan.Target;
import io.fenceline.model.state.Action;
import io.fenceline.model.state.Evidence;
import io.fenceline.model.state.HistoryEntry;
import io.fenceline.model.state.TargetState;
import java.util.List;
import java.util.Objects;
import java.util.Optional;

/**
 * Finds power targets that control the wrong host.
 *
 * <p>One sign is a BMC that names another site's host. The other is a host that reads off while its
 * workload reads active: the older of the two is read again, and if both stand, the BMC is wrong.
 */
public final class MiswiringRule implements Rule {
  @Override
  public void apply(Draft draft) {
    for (SiteEvidence site : draft.allSites()) {
      for (Target power : site.site().fences()) {
        if (power.layer() != Layer.POWER || checkHostIdentity(draft, site, power)) {
          continue;
        }
        TargetState known = site.of(power);
        if (known.miswired() && known.reads(FenceState.NOT_FENCED)) {
          draft.updateTarget(site.name(), power.name(), state -> state.withMiswired(false));
        } else if (!known.miswired()
            && power.isRequiredFence()
            && known.reads(FenceState.FENCED)
            && !site.isChanging(power)) {
          site.site().workloads().stream()
              .filter(workload -> site.of(workload).reads(FenceState.NOT_FENCED))
              .findFirst()
              .or(() -> site.probeAnsweringAfterPowerOff(power))
              .ifPresent(workload -> resolveContradiction(draft, site, power, workload));
        }
      }
    }
  }

  private static void resolveContradiction(
      Draft draft, SiteEvidence site, Target power, Target workload) {
    Evidence off = Objects.requireNonNull(site.of(power).evidence());
    Evidence active = Objects.requireNonNull(site.of(workload).evidence());
    if (workload.role() == Target.Role.PROBE && !site.mayBeActive()) {
      new Ledger(draft).markMayBeActive(site.name());
    }
    if (active.began().isBefore(off.since().max(site.of(power).lastChanged()))) {
      draft.want(site, workload, Action.CHECK);
    } else if (off.began().isBefore(active.recorded())) {
      draft.want(site, power, Action.CHECK);
    } else {
      draft.updateTarget(site.name(), power.name(), state -> state.withMiswired(true));
      draft.note(
          draft.originAt(site.name()),
          HistoryEntry.Event.MISWIRED,
          site.name(),
          site.name()
              + "/"
              + power.name()
              + " stayed off while the workload ran: it is wired to the wrong host",
          site.describe(List.of(power, workload)));
    }
  }

  /** Remembers the host that a BMC names. Returns whether that is not this site's host. */
  private static boolean checkHostIdentity(Draft draft, SiteEvidence site, Target power) {
    TargetState known = site.of(power);
    Machine read = known.reading().machine();
    Machine before = known.machine();
    boolean replaced =
        site.isDecommissioned()
            && before != null
            && hasIdentity(before)
            && !known.reads(FenceState.UNKNOWN)
            && (read == null || !read.isSameAs(before));
    Optional<String> wrong =
        replaced
            ? Optional.of(
                "no longer controls the host that it did when "
                    + site.name()
                    + " was decommissioned")
            : Optional.ofNullable(read)
                .flatMap(machine -> otherSiteOn(draft, site, machine))
                .map(other -> "controls " + other + "'s host");
    if (wrong.isPresent() && !known.miswired()) {
      draft.updateTarget(site.name(), power.name(), state -> state.withMiswired(true));
      draft.note(
          draft.originAt(site.name()),
          HistoryEntry.Event.MISWIRED,
          site.name(),
          "%s/%s %s, by its hardware identity, and will not be fired"
              .formatted(site.name(), power.name(), wrong.get()),
          site.describe(List.of(power)));
    } else if (wrong.isEmpty() && read != null) {
      // A fence sets the host to stay off. That must not replace the policy that is to be put back.
      boolean changedByFence =
          read.restorePolicy() == null
              && before != null
              && !read.differsFrom(before)
              && (known.hasPolicyToRestore()
                  || site.isBeingFenced(power)
                  || !known.reads(FenceState.NOT_FENCED)
                  || !known.readSince(known.ended(Action.RESTORE_POLICY)));
      Machine identity = before == null || hasIdentity(read) ? read : before;
      Machine machine =
          new Machine(
              identity.uuid(),
              identity.serial(),
              changedByFence ? requireNonNull(before).restorePolicy() : read.restorePolicy());
      draft.updateTarget(site.name(), power.name(), state -> state.withMachine(machine));
    }
    return wrong.isPresent();
  }

  /** Two sites can run on one machine, as in a trial. Its BMC is then right for both. */
  private static Optional<SiteName> otherSiteOn(Draft draft, SiteEvidence site, Machine machine) {
    return runsOn(draft, site, machine)
        ? Optional.empty()
        : draft.othersThan(site.name()).stream()
            .filter(other -> runsOn(draft, other, machine))
            .map(SiteEvidence::name)
            .findFirst();
  }

  private static boolean runsOn(Draft draft, SiteEvidence site, Machine machine) {
    Facts.NodeFacts node = draft.facts().nodes().get(site.site().node());
    return node != null && node.machine() != null && node.machine().isSameAs(machine);
  }

  private static boolean hasIdentity(Machine machine) {
    return machine.uuid() != null || machine.serial() != null;
  }
}
