package io.fenceline.model.state;

import io.fenceline.driver.Perimeter;
import io.fenceline.model.plan.Generation;
import io.fenceline.model.plan.Plan;
import io.fenceline.model.plan.SecretUse;
import io.fenceline.model.plan.SiteName;
import io.fenceline.model.plan.SortedCopies;
import io.fenceline.model.plan.Target;
import io.soabase.recordbuilder.core.RecordBuilder;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Everything that is recorded about one plan. Only the leader writes it.
 *
 * @param plan the version in force. It is older than Git's while a change is held
 * @param tick the commit that wrote this state
 * @param operation the change of owner that is under way
 * @param preflight the request that is waiting for fresh readings
 * @param guard whether the owner's shields must be up
 * @param restart the operator's restart that is under way
 */
@RecordBuilder
public record PlanState(
    Plan plan,
    Tick tick,
    Ownership ownership,
    Map<SiteName, SiteState> sites,
    @Nullable Operation operation,
    @Nullable PendingPreflight preflight,
    ShieldGuard guard,
    AutomationState automation,
    GitSyncState sync,
    @Nullable RestartProgress restart,
    ReplicationState replication,
    RoutingState routing,
    DrillState drills)
    implements PlanStateBuilder.With {
  public PlanState {
    sites = SortedCopies.copyOf(sites);
    // A backup in format 1 has none of these three.
    drills = Objects.requireNonNullElse(drills, DrillState.NONE);
    routing = Objects.requireNonNullElse(routing, RoutingState.NONE);
    replication = Objects.requireNonNullElse(replication, ReplicationState.UNMANAGED);
  }

  /** The state of a new plan. Any of its sites may be running. */
  public static PlanState pending(Plan plan, String commit) {
    Map<SiteName, SiteState> sites = new TreeMap<>();
    plan.sites().keySet().forEach(site -> sites.put(site, SiteState.added(Tick.ZERO)));
    return new PlanState(
        plan.withMove(null),
        Tick.ZERO,
        Ownership.PENDING,
        sites,
        null,
        null,
        ShieldGuard.NOT_NEEDED,
        AutomationState.IDLE,
        GitSyncState.at(commit)
            .withSecrets(SecretBindings.NONE.withNewSecretsOf(plan, Set.of(), commit)),
        null,
        ReplicationState.UNMANAGED,
        RoutingState.NONE,
        DrillState.NONE);
  }

  /** Every use of a secret that needs no approval. */
  public Set<SecretUse> boundSecrets() {
    return sync.secrets().all(plan);
  }

  public SiteState site(SiteName site) {
    return Objects.requireNonNull(sites.get(site), site.value());
  }

  public Phase phase() {
    return ownership.phase();
  }

  public Generation generation() {
    return ownership.generation();
  }

  /**
   * Whether the plan is frozen or retired. It then has no owner, and only a recovery puts it back
   * in force.
   */
  public boolean isFrozenOrRetired() {
    return phase() == Phase.FROZEN || phase() == Phase.RETIRED;
  }

  /** Whether the leader's calls may change devices. */
  public boolean isEnforced() {
    return !plan.observesOnly() && !isFrozenOrRetired();
  }

  /** What one of a site's targets blocks now; null unless it is a shield. */
  public @Nullable Perimeter perimeter(SiteName site, Target target) {
    SiteState known = sites.get(site);
    return plan.perimeter(site, target, known == null ? Set.of() : known.refusedSites());
  }

  public boolean isOwner(SiteName site) {
    return site.equals(ownership.owner());
  }

  /** Whether a restart under way has got to this site. */
  public boolean isRestarting(SiteName site) {
    return restart != null && operation == null && restart.site().equals(site);
  }

  /**
   * Whether an operation, or the one that it would replace, leads to this site. While a switchover
   * prepares, which can take minutes, the site is still treated as any other standby.
   */
  public boolean isDestination(SiteName site) {
    return operation != null && !operation.isPreparing() && operation.leadsTo(site);
  }

  /** Whether a switchover is getting ready. */
  public boolean isPreparing() {
    return operation != null && operation.isPreparing();
  }

  /**
   * The site that standbys replicate from: the owner, or else the last owner, or else the initial
   * owner.
   */
  public SiteName upstream() {
    return Stream.of(ownership.owner(), ownership.lastOwner())
        .filter(Objects::nonNull)
        .findFirst()
        .orElse(plan.initialOwner());
  }

  public PlanState withSite(SiteName site, SiteState changed) {
    Map<SiteName, SiteState> all = new TreeMap<>(sites);
    all.put(site, changed);
    return withSites(all);
  }
}
