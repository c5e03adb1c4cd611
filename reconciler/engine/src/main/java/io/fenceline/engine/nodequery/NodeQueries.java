package io.fenceline.engine.nodequery;

import static java.util.Objects.requireNonNull;

import io.fenceline.driver.FenceState;
import io.fenceline.driver.Reading;
import io.fenceline.engine.api.SiteReadings;
import io.fenceline.engine.mirror.ClusterMembers;
import io.fenceline.engine.mirror.Mirror;
import io.fenceline.engine.port.CommitResult;
import io.fenceline.engine.port.Store;
import io.fenceline.engine.port.StoreUnavailableException;
import io.fenceline.engine.port.Transaction;
import io.fenceline.engine.store.NodeQuery;
import io.fenceline.engine.store.RecordCodec;
import io.fenceline.engine.store.StoreKeys;
import io.fenceline.engine.support.Loop;
import io.fenceline.model.plan.NodeName;
import io.fenceline.model.plan.Plan;
import io.fenceline.model.plan.PlanName;
import io.fenceline.model.plan.Site;
import io.fenceline.model.plan.SiteName;
import io.fenceline.model.plan.Target;
import io.fenceline.model.state.Phase;
import io.fenceline.model.state.PlanState;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/**
 * Has a site's targets read by every node that may have to work them. Routine checks come from the
 * leader alone, so a password or a route that another node lacks would show only once it led.
 */
public final class NodeQueries {
  private static final int MOST_AT_ONCE = 32;
  private static final Duration PATIENCE = NodeQuery.LONGEST_READ.plusSeconds(3);
  private static final Duration BETWEEN_LOOKS = Duration.ofMillis(50);

  private final Store store;
  private final Loop loop;
  private final Mirror mirror;
  private final AtomicInteger underWay = new AtomicInteger();

  public NodeQueries(Store store, Loop loop, Mirror mirror) {
    this.store = store;
    this.loop = loop;
    this.mirror = mirror;
  }

  /** Empty if the plan, the site or the level does not exist. */
  public CompletableFuture<Optional<SiteReadings>> take(
      PlanName name, SiteName siteName, @Nullable Integer level) {
    Plan plan =
        mirror
            .plan(name)
            .state()
            .filter(state -> state.phase() != Phase.RETIRED)
            .map(PlanState::plan)
            .orElse(null);
    Site site = plan == null ? null : plan.sites().get(siteName);
    if (plan == null || site == null || site.levels(level).isEmpty()) {
      return CompletableFuture.completedFuture(Optional.empty());
    }
    Round round =
        new Round(
            plan,
            site,
            level == null ? site.readableTargets() : site.levels(level).get(0).targets());
    if (underWay.incrementAndGet() > MOST_AT_ONCE) {
      round.fail(MOST_AT_ONCE + " checks are already under way on this node");
    } else {
      loop.run(round::begin);
    }
    return round.result.whenComplete((readings, failure) -> underWay.decrementAndGet());
  }

  private final class Round {
    private final Plan plan;
    private final Site site;
    private final List<Target> targets;
    private final Duration began = loop.now();
    private final Map<NodeName, String> asked = new TreeMap<>();
    private final ClusterMembers members = mirror.members();
    private final CompletableFuture<Optional<SiteReadings>> result = new CompletableFuture<>();

    Round(Plan plan, Site site, List<Target> targets) {
      this.plan = plan;
      this.site = site;
      this.targets = targets;
    }

    void begin() {
      List<Transaction.Write> writes = new ArrayList<>();
      members
          .nodes(loop.now())
          .forEach(
              (node, seen) -> {
                List<Target> own =
                    targets.stream().filter(it -> readers(it).contains(node)).toList();
                if (seen.isLive() && !own.isEmpty()) {
                  asked.put(node, loop.randomId());
                  writes.add(
                      RecordCodec.put(
                          StoreKeys.survey(requireNonNull(asked.get(node))),
                          new NodeQuery(
                              node,
                              seen.incarnation(),
                              plan.name(),
                              site.name(),
                              own.stream().map(Target::name).toList())));
                }
              });
      loop.when(
          store.commit(new Transaction(List.of(), writes)),
          outcome -> {
            if (outcome instanceof CommitResult.Unknown unknown) {
              fail("the other nodes could not be asked: " + unknown.cause());
            } else {
              look();
            }
          });
    }

    private Set<NodeName> readers(Target target) {
      return Workers.of(members, plan, site, target, List.of(target.runOn()));
    }

    private void look() {
      if (loop.since(began).compareTo(PATIENCE) < 0
          && asked.values().stream().anyMatch(id -> mirror.surveys().result(id).isEmpty())) {
        loop.after(BETWEEN_LOOKS, this::look);
        return;
      }
      List<SiteReadings.Row> rows =
          targets.stream()
              .flatMap(target -> readers(target).stream().map(node -> row(target, node)))
              .toList();
      result.complete(Optional.of(new SiteReadings(plan.name(), site.name(), rows)));
    }

    private SiteReadings.Row row(Target target, NodeName node) {
      NodeQuery.Found found =
          Optional.ofNullable(asked.get(node)).flatMap(mirror.surveys()::result).stream()
              .flatMap(answer -> answer.readings().stream())
              .filter(each -> each.target().equals(target.name()))
              .findFirst()
              .orElse(null);
      if (found == null) {
        String why = "node " + node + (asked.containsKey(node) ? " gave no answer" : " is silent");
        return new SiteReadings.Row(
            target.name(), target.driver(), node, FenceState.UNKNOWN, false, null, why);
      }
      Reading reading = found.reading();
      return new SiteReadings.Row(
          target.name(),
          target.driver(),
          node,
          reading.state(),
          reading.durable(),
          found.took(),
          reading.detail());
    }

    void fail(String why) {
      result.completeExceptionally(new StoreUnavailableException(why));
    }
  }
}
