package io.fenceline.engine.site;

import static java.util.Objects.requireNonNull;

import io.fenceline.core.plan.Generation;
import io.fenceline.core.plan.PlanName;
import io.fenceline.core.plan.SiteName;
import io.fenceline.core.site.Charge;
import io.fenceline.core.site.Sentry;
import io.fenceline.core.site.Sight;
import io.fenceline.core.site.SwitchCall;
import io.fenceline.core.state.Action;
import io.fenceline.core.state.Arming;
import io.fenceline.driver.Outcome;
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
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Carries out one {@link Sentry}'s decisions: one climb, one call of the switch and one write at a
 * time.
 */
final class SentryPost {
  private static final Logger LOG = LoggerFactory.getLogger(SentryPost.class);

  private final Workshop shop;
  private final PlanName plan;
  private final SiteName site;
  private final Sentry sentry;
  private final Alarm alarm;
  private @Nullable Charge journalled;
  private boolean fencing;
  private boolean calling;
  private boolean writing;
  private boolean ended;

  SentryPost(Workshop shop, PlanName plan, SiteName site, @Nullable Charge journalled) {
    this.shop = shop;
    this.plan = plan;
    this.site = site;
    this.journalled = journalled;
    this.sentry =
        new Sentry(
            site, shop.self().name(), shop.self().incarnation(), journalled, shop.loop().now());
    this.alarm = new Alarm(shop.loop(), this::act);
  }

  void close(Duration until) {
    sentry.close(until);
    act();
  }

  boolean isClosed() {
    return !fencing && !calling && sentry.isClosed(shop.loop().now());
  }

  /**
   * Ends it for good if it has nothing left to do. Woken after a later grant, it would contradict
   * the post that has taken its place.
   */
  boolean endIfIdle() {
    ended = !fencing && !calling && !writing && sentry.charge().isEmpty();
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
    Optional<SwitchCall> call = calling ? Optional.empty() : sentry.beginSwitchCall(now);
    Charge charge = sentry.charge().filter(found -> !found.isEmpty()).orElse(null);
    if (!Objects.equals(charge, journalled)) {
      journalled = charge;
      shop.memory().remember(plan, site, charge);
    }
    call.ifPresent(this::callSwitch);
    if (!writing && sight.current()) {
      sentry.recordToWrite(now).ifPresent(record -> write(entry, record));
    }
    sentry.nextDue(now).ifPresent(due -> alarm.set(due.minus(now)));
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
            climbed -> {
              fencing = false;
              sentry.fenceEnded(charge.generation(), climbed, shop.loop().now());
              act();
            })
        .start();
  }

  private void callSwitch(SwitchCall call) {
    calling = true;
    if (call.action() == Action.ARM) {
      // A later process must know that there is a switch to renew.
      shop.loop()
          .when(
              shop.memory().synced(plan),
              done -> send(call),
              cause ->
                  ended(
                      call,
                      shop.loop().now(),
                      Outcome.failed("the journal cannot be written: " + cause)));
    } else {
      send(call);
    }
  }

  private void send(SwitchCall call) {
    Duration sent = shop.loop().now();
    if (call.action() != Action.DISARM && !sentry.mayRenew(sent)) {
      ended(call, sent, Outcome.failed("no report has counted in time"));
      return;
    }
    Generation generation = shop.memory().generation(plan);
    shop.perform(
        Workshop.ownTask(
            plan, site, call.target(), call.action(), generation, call.timeout(), null),
        result -> ended(call, sent, requireNonNull(result.outcome())));
  }

  private void ended(SwitchCall call, Duration sent, Outcome outcome) {
    if (call.action() != Action.RENEW || outcome.kind() != Outcome.Kind.DONE) {
      LOG.info(
          "{}: {} {}/{}: {} {}",
          plan,
          call.action(),
          site,
          call.target().name(),
          outcome.kind(),
          outcome.detail());
    }
    calling = false;
    sentry.switchCallEnded(call, sent, outcome);
    act();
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
