package io.fenceline.engine.site;

import static java.util.Objects.requireNonNull;

import io.fenceline.core.site.SwitchCall;
import io.fenceline.core.site.SwitchClaim;
import io.fenceline.core.site.SwitchKeeper;
import io.fenceline.core.site.SwitchKeeper.Holder;
import io.fenceline.core.site.SwitchStatus;
import io.fenceline.core.state.Action;
import io.fenceline.driver.Outcome;
import io.fenceline.engine.support.Alarm;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Carries out one {@link SwitchKeeper}'s decisions, and wakes the plans on its switch. */
final class SwitchPost {
  private static final Logger LOG = LoggerFactory.getLogger(SwitchPost.class);

  private final Workshop shop;
  private final SwitchKeeper keeper;
  private final Alarm alarm;
  private final Runnable onIdle;
  private final Map<Holder, Runnable> wakers = new LinkedHashMap<>();
  private boolean deciding;

  SwitchPost(Workshop shop, Runnable onIdle) {
    this.shop = shop;
    this.keeper = new SwitchKeeper(shop.loop().now());
    this.alarm = new Alarm(shop.loop(), this::wakeAll);
    this.onIdle = onIdle;
  }

  void claim(Holder holder, SwitchClaim claim, Runnable wake) {
    keeper.claim(holder, claim);
    wakers.put(holder, wake);
    decideSoon();
  }

  void withdraw(Holder holder) {
    keeper.withdraw(holder);
    wakers.remove(holder);
    decideSoon();
  }

  boolean hasReleased(Holder holder) {
    return keeper.hasReleased(holder, shop.loop().now());
  }

  SwitchStatus status(Holder holder) {
    return keeper.status(holder, shop.loop().now());
  }

  /** Once for all the plans, after each has had its say on a report or on the journal. */
  private void decideSoon() {
    if (!deciding) {
      deciding = true;
      shop.loop().run(this::decide);
    }
  }

  private void decide() {
    deciding = false;
    Duration now = shop.loop().now();
    keeper.begin(now).ifPresent(this::send);
    if (keeper.isIdle()) {
      alarm.cancel();
      onIdle.run();
    } else {
      keeper.nextDue(now).ifPresent(due -> alarm.set(due.minus(now)));
    }
  }

  private void send(SwitchKeeper.Order order) {
    Holder holder = order.holder();
    SwitchCall call = order.call();
    shop.perform(
        Workshop.ownTask(
            holder.plan(),
            holder.site(),
            call.target(),
            call.action(),
            shop.memory().generation(holder.plan()),
            call.timeout(),
            null),
        result -> {
          Outcome outcome = requireNonNull(result.outcome());
          if (call.action() != Action.RENEW || outcome.kind() != Outcome.Kind.DONE) {
            LOG.info(
                "{}: {} {}/{}: {} {}",
                holder.plan(),
                call.action(),
                holder.site(),
                call.target().name(),
                outcome.kind(),
                outcome.detail());
          }
          keeper.ended(outcome);
          wakeAll();
        });
  }

  private void wakeAll() {
    List.copyOf(wakers.values()).forEach(Runnable::run);
    decideSoon();
  }
}
