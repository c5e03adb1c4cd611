package io.fenceline.engine.site;

import io.fenceline.core.plan.PlanName;
import io.fenceline.core.plan.SiteName;
import io.fenceline.core.plan.Target;
import io.fenceline.core.site.Charge;
import io.fenceline.core.state.Arming;
import io.fenceline.engine.mirror.PlanEntry;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** A post for each site of this node that owns a plan, or did and may still have to be fenced. */
final class Sentries {
  /**
   * How long a node that is shutting down waits for a disarm to be acknowledged, before it fences.
   */
  private static final Duration DISARM_PATIENCE = Duration.ofSeconds(5);

  private static final Duration POLL = Duration.ofMillis(50);

  private final Workshop shop;
  private final Map<PlanName, Map<SiteName, SentryPost>> posts = new TreeMap<>();
  private final Map<String, SwitchPost> switches = new HashMap<>();
  private final SharedCuts cuts;
  private @Nullable Duration closingUntil;

  Sentries(Workshop shop) {
    this.shop = shop;
    this.cuts = new SharedCuts(shop, this::consents);
  }

  /** Every post is there before one acts, since it may ask the others about a shared device. */
  void resumeFromJournal() {
    shop.memory()
        .chargesAtStart()
        .forEach(
            (plan, charges) -> charges.forEach(charge -> post(plan, charge.site().name(), charge)));
    all().forEach(SentryPost::act);
  }

  void sync(PlanEntry entry) {
    entry
        .state()
        .ifPresent(
            state -> {
              SiteName owner = state.ownership().owner();
              Arming arming = entry.arming();
              boolean concerned =
                  state.plan().fencing().selfFence().enabled()
                      || (arming != null && arming.isFor(state));
              if (owner != null
                  && concerned
                  && state.plan().site(owner).node().equals(shop.self().name())) {
                post(entry.name(), owner, null);
              }
            });
    act(entry.name());
  }

  /** A report has come back, which counts for every plan that is still owned. */
  void reported() {
    List.copyOf(posts.keySet()).forEach(this::act);
  }

  /** Disarms everything, or fences what cannot be. */
  void close(Runnable then) {
    Duration until = shop.loop().now().plus(DISARM_PATIENCE);
    closingUntil = until;
    all().forEach(post -> post.close(until));
    awaitClosed(then);
  }

  private void awaitClosed(Runnable then) {
    if (all().stream().allMatch(SentryPost::isClosed)) {
      then.run();
    } else {
      shop.loop().after(POLL, () -> awaitClosed(then));
    }
  }

  private void act(PlanName plan) {
    Map<SiteName, SentryPost> ofPlan = posts.get(plan);
    if (ofPlan != null) {
      ofPlan.values().forEach(SentryPost::act);
      ofPlan.values().removeIf(SentryPost::endIfIdle);
      if (ofPlan.isEmpty()) {
        posts.remove(plan);
      }
    }
  }

  private SentryPost post(PlanName plan, SiteName site, @Nullable Charge journalled) {
    return posts
        .computeIfAbsent(plan, name -> new TreeMap<>())
        .computeIfAbsent(
            site,
            name -> {
              SentryPost post =
                  new SentryPost(shop, plan, site, journalled, this::switchPost, cuts);
              Optional.ofNullable(closingUntil).ifPresent(post::close);
              return post;
            });
  }

  private SwitchPost switchPost(String device) {
    return switches.computeIfAbsent(device, id -> new SwitchPost(shop, () -> switches.remove(id)));
  }

  private boolean consents(PlanName plan, Target power) {
    return posts.getOrDefault(plan, Map.of()).values().stream()
        .anyMatch(post -> post.consentsTo(power));
  }

  private List<SentryPost> all() {
    return posts.values().stream().flatMap(plan -> plan.values().stream()).toList();
  }
}
