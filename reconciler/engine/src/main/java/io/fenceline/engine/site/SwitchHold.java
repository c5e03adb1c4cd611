package io.fenceline.engine.site;

import io.fenceline.core.site.SwitchClaim;
import io.fenceline.core.site.SwitchKeeper.Holder;
import io.fenceline.core.site.SwitchStatus;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * One plan's place on a dead-man switch. It takes that place only once the journal has the switch:
 * a later process must know that there is one to renew, and for whom.
 */
final class SwitchHold {
  private final Workshop shop;
  private final Holder holder;
  private final Function<String, SwitchPost> posts;
  private final Runnable wake;
  private @Nullable SwitchPost post;
  private @Nullable String device;
  private boolean journalled;
  private boolean syncing;
  private @Nullable String journalFailure;

  /** Counts the changes of device, so that a sync of the one before is not taken for this one's. */
  private long changes;

  /** Begins with the device that the journal had at start, if any. */
  SwitchHold(
      Workshop shop,
      Holder holder,
      @Nullable String device,
      Function<String, SwitchPost> posts,
      Runnable wake) {
    this.shop = shop;
    this.holder = holder;
    this.device = device;
    this.journalled = device != null;
    this.posts = posts;
    this.wake = wake;
  }

  /** Takes the plan's claim, whose charge has been handed to the journal. */
  void update(@Nullable SwitchClaim claim) {
    if (claim == null || !claim.target().device().equals(device)) {
      leave();
      changes++;
      device = claim == null ? null : claim.target().device();
      journalled = false;
      journalFailure = null;
    }
    if (claim == null) {
      return;
    }
    if (claim.holds() && !journalled) {
      leave();
      awaitJournal();
      return;
    }
    post = posts.apply(claim.target().device());
    post.claim(holder, claim, wake);
  }

  boolean isReleased() {
    return post != null && post.hasReleased(holder);
  }

  SwitchStatus status() {
    return post == null ? new SwitchStatus(null, journalFailure) : post.status(holder);
  }

  private void leave() {
    if (post != null) {
      post.withdraw(holder);
      post = null;
    }
  }

  private void awaitJournal() {
    if (syncing) {
      return;
    }
    syncing = true;
    long asked = changes;
    Runnable goOn =
        () -> {
          syncing = false;
          wake.run();
        };
    shop.loop()
        .when(
            shop.memory().synced(holder.plan()),
            done -> {
              journalled = asked == changes;
              goOn.run();
            },
            cause -> {
              journalFailure = "the journal cannot be written: " + cause;
              shop.loop().retry(goOn);
            });
  }
}
