package io.fenceline.engine.site;

import io.fenceline.core.plan.PlanName;
import io.fenceline.core.plan.SiteName;
import io.fenceline.core.plan.Target;
import io.fenceline.core.site.Charge;
import io.fenceline.core.site.Sentry;
import io.fenceline.core.site.Sight;
import io.fenceline.core.site.SwitchClaim;
import io.fenceline.core.site.SwitchKeeper;
import io.fenceline.core.state.Arming;
import io.fenceline.engine.mirror.PlanEntry;
import io.fenceline.engine.mirror.Roster;
import io.fenceline.engine.port.Transaction;
import io.fenceline.engine.records.Codec;
import io.fenceline.engine.records.Keys;
import io.fenceline.engine.records.Stored;
import io.fenceline.engine.support.Alarm;
import io.fenceline.engine.support.Loop;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Carries out one {@link Sentry}'s decisions: one climb and one write at a time. */
final class SentryPost {
  private static final Logger LOG = LoggerFactory.getLogger(SentryPost.class);

  private final Workshop shop;
  private final PlanName plan;
  private final SiteName site;
  private final Sentry sentry;
  private final Alarm alarm;
  private final SwitchHold hold;
  private final SharedCuts cuts;
  private @Nullable Charge journalled;
  private boolean fencing;
  private boolean writing;
  private boolean ended;

  SentryPost(
      Workshop shop,
      PlanName plan,
      SiteName site,
      @Nullable Charge journalled,
      Function<String, SwitchPost> switches,
      SharedCuts cuts) {
    this.shop = shop;
    this.plan = plan;
    this.site = site;
    this.journalled = journalled;
    this.sentry =
        new Sentry(
            site, shop.self().name(), shop.self().incarnation(), journalled, shop.loop().now());
    this.alarm = new Alarm(shop.loop(), this::act);
    this.cuts = cuts;
    String running =
        Optional.ofNullable(journalled).map(Charge::running).map(Target::device).orElse(null);
    this.hold =
        new SwitchHold(shop, new SwitchKeeper.Holder(plan, site), running, switches, this::act);
  }

  boolean consentsTo(Target power) {
    return sentry.consentsTo(power, shop.loop().now());
  }

  void close(Duration until) {
    sentry.close(until);
    act();
  }

  boolean isClosed() {
    return !fencing && sentry.isClosed();
  }

  /**
   * Ends it for good if it has nothing left to do. Woken after a later grant, it would contradict
   * the post that has taken its place.
   */
  boolean endIfIdle() {
    ended = !fencing && !writing && sentry.charge().isEmpty();
    return ended;
  }

  void act() {
    if (ended) {
      return;
    }
    PlanEntry entry = shop.mirror().plan(plan);
    Sight sight = sight(entry);
    Duration now = shop.loop().now();
    sentry.saw(sight, now);
    if (!fencing
        && sight.current()
        && !sentry.mustFence(now)
        && sentry.charge().filter(Charge::fenced).isEmpty()) {
      shop.lastKnown().spared(plan, site);
    }
    if (!fencing && sentry.beginFence(now)) {
      fence();
    }
    claimSwitch(now);
    if (hold.isReleased()) {
      sentry.switchReleased();
      hold.update(null);
      claimSwitch(now);
    }
    if (!writing && sight.current()) {
      sentry.recordToWrite(hold.status()).ifPresent(record -> write(entry, record));
    }
    sentry.nextDue(now).ifPresent(due -> alarm.set(due.minus(now)));
    shop.ports().observer().selfFenceIn(plan, site, sentry.timeLeft(now).orElse(null));
  }

  private void claimSwitch(Duration now) {
    SwitchClaim claim = sentry.claimSwitch(now).orElse(null);
    Charge charge = sentry.charge().filter(found -> !found.isEmpty()).orElse(null);
    if (!Objects.equals(charge, journalled)) {
      journalled = charge;
      shop.memory().remember(plan, site, charge);
    }
    hold.update(claim);
  }

  private Sight sight(PlanEntry entry) {
    Roster roster = shop.mirror().roster();
    Roster.Sign own = roster.reports().get(shop.self().name());
    boolean ahead = shop.memory().isAhead(plan);
    return new Sight(
        ahead ? null : entry.state().orElse(null),
        entry.arming(),
        roster.hearing().currentAsOf(),
        ahead && own != null && own.value().remembered().containsKey(plan),
        roster.hearing().isCurrent(shop.loop().now()));
  }

  private void fence() {
    Charge charge = sentry.charge().orElseThrow();
    if (!charge.fenced()) {
      LOG.error("{}: no report has counted in time, so this node is fencing {}", plan, site);
    }
    fencing = true;
    shop.lastKnown().fencing(plan, site);
    new SelfFenceRun(
            shop,
            plan,
            charge,
            sentry,
            cuts,
            climbed -> {
              fencing = false;
              sentry.fenceEnded(charge.generation(), climbed, shop.loop().now());
              act();
            })
        .start();
  }

  // It takes effect only when the mirror shows it. The state's revision stands for the site's
  // ownership.
  private void write(PlanEntry entry, Arming record) {
    writing = true;
    String key = Keys.armed(plan);
    Transaction transaction =
        new Transaction(
            List.of(
                shop.self().holdsName(),
                entry.stateUnchanged(),
                Stored.unchanged(key, entry.armed())),
            List.of(Codec.put(key, record, entry.armed())));
    shop.loop()
        .when(
            shop.store().commit(transaction),
            result -> {
              boolean seenSince = !shop.mirror().plan(plan).equals(entry);
              shop.loop()
                  .after(
                      seenSince ? Duration.ZERO : Loop.RETRY,
                      () -> {
                        writing = false;
                        act();
                      });
            });
  }
}
