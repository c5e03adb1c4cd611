package io.fenceline.core.sharedpower;

import static java.util.Objects.requireNonNull;

import io.fenceline.driver.FenceState;
import io.fenceline.driver.Layer;
import io.fenceline.driver.Machine;
import io.fenceline.kernel.Draft;
import io.fenceline.kernel.Facts;
import io.fenceline.kernel.Ledger;
import io.fenceline.kernel.PlanContext;
import io.fenceline.kernel.Rule;
import io.fenceline.kernel.SiteEvidence;
import io.fenceline.model.plan.SiteName;
import io.fenceline.model.plan.Target;
import io.fenceline.model.plan.TargetName;
import io.fenceline.model.state.Action;
import io.fenceline.model.state.Evidence;
import io.fenceline.model.state.HistoryEntry;
import io.fenceline.model.state.TargetState;
import java.util.List;
import java.util.Objects;
import java.util.Optional;

/**
 * Finds power targets that control the wrong host. Such a target is not fired, and is never proof.
 *
 * <p>There are two signs. One is a BMC whose hardware identity is that of another site's host. The
 * other is a host that reads off while its workload reads active. The older of those two readings
 * is then taken again, and if both stand, the BMC is wrong.
 */
public final class MiswiringRule implements Rule {
  @Override
  public void apply(Draft draft) {
    for (SiteEvidence site : draft.allSites()) {
      for (Target power : site.site().fences()) {
        if (power.layer() == Layer.POWER) {
          check(draft, site, power);
        }
      }
    }
  }

  private static void check(Draft draft, SiteEvidence site, Target power) {
    Optional<String> wrongHost = whyWrongHost(draft, site, power);
    if (wrongHost.isPresent()) {
      if (!site.of(power).miswired()) {
        markMiswired(
            draft,
            site,
            List.of(power),
            wrongHost.get() + ", according to its hardware identity, and will not be used");
      }
      return;
    }
    rememberHost(draft, site, power);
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
      markMiswired(
          draft,
          site,
          List.of(power, workload),
          "reported power off while the workload was running: it is wired to the wrong host");
    }
  }

  /** The first of the targets is the power device. The readings of all go into the history. */
  private static void markMiswired(
      Draft draft, SiteEvidence site, List<Target> targets, String why) {
    TargetName power = targets.get(0).name();
    draft.updateTarget(site.name(), power, state -> state.withMiswired(true));
    draft.note(
        draft.originAt(site.name()),
        HistoryEntry.Event.MISWIRED,
        site.name(),
        site.name() + "/" + power + " " + why,
        site.describe(targets));
  }

  /** Says so if the hardware identity that a BMC reports is not that of this site's host. */
  private static Optional<String> whyWrongHost(
      PlanContext context, SiteEvidence site, Target power) {
    TargetState known = site.of(power);
    Machine read = known.reading().machine();
    Machine before = known.machine();
    boolean replaced =
        site.isDecommissioned()
            && before != null
            && hasIdentity(before)
            && !known.reads(FenceState.UNKNOWN)
            && (read == null || !read.isSameAs(before));
    return replaced
        ? Optional.of(
            "no longer controls the host that it did when " + site.name() + " was decommissioned")
        : Optional.ofNullable(read)
            .flatMap(machine -> otherSiteOn(context, site, machine))
            .map(other -> "controls " + other + "'s host");
  }

  /** Keeps the host's identity and restore policy, as its BMC reports them, in the state. */
  private static void rememberHost(Draft draft, SiteEvidence site, Target power) {
    TargetState known = site.of(power);
    Machine read = known.reading().machine();
    Machine before = known.machine();
    if (read == null) {
      return;
    }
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
    String policy = changedByFence ? requireNonNull(before).restorePolicy() : read.restorePolicy();
    Machine machine = new Machine(identity.uuid(), identity.serial(), policy);
    draft.updateTarget(site.name(), power.name(), state -> state.withMachine(machine));
  }

  /** Two sites may run on one machine, as in a demo. Its BMC is then right for both. */
  private static Optional<SiteName> otherSiteOn(
      PlanContext context, SiteEvidence site, Machine machine) {
    return runsOn(context, site, machine)
        ? Optional.empty()
        : context.othersThan(site.name()).stream()
            .filter(other -> runsOn(context, other, machine))
            .map(SiteEvidence::name)
            .findFirst();
  }

  private static boolean runsOn(PlanContext context, SiteEvidence site, Machine machine) {
    Facts.NodeFacts node = context.facts().nodes().get(site.site().node());
    return node != null && node.machine() != null && node.machine().isSameAs(machine);
  }

  private static boolean hasIdentity(Machine machine) {
    return machine.uuid() != null || machine.serial() != null;
  }
}
