package io.fenceline.model.command;

import io.fenceline.model.plan.Generation;
import io.fenceline.model.plan.PlanName;
import io.fenceline.model.plan.SiteName;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What can be asked of one plan. Reasons travel in the request's {@link Origin}. */
public sealed interface Command {
  /** The sites that it names. */
  default List<SiteName> sites() {
    return List.of();
  }

  /**
   * Moves the plan to a site.
   *
   * @param attested the sites that the author declares down, for {@code attestReason}
   * @param acceptUnknownLoss whether to go on past {@code max_loss_seconds}; it waives nothing else
   */
  record Failover(
      SiteName to,
      boolean planned,
      boolean dryRun,
      @Nullable Generation expectedGeneration,
      boolean acceptDataLoss,
      List<SiteName> attested,
      String attestReason,
      boolean acceptUnknownLoss)
      implements Command {
    public Failover(
        SiteName to,
        boolean planned,
        boolean dryRun,
        @Nullable Generation expectedGeneration,
        boolean acceptDataLoss,
        List<SiteName> attested,
        String attestReason) {
      this(to, planned, dryRun, expectedGeneration, acceptDataLoss, attested, attestReason, false);
    }

    public Failover withAcceptUnknownLoss(boolean value) {
      return new Failover(
          to, planned, dryRun, expectedGeneration, acceptDataLoss, attested, attestReason, value);
    }

    @Override
    public List<SiteName> sites() {
      return Stream.concat(Stream.of(to), attested.stream()).toList();
    }

    public static Failover unplanned(SiteName to) {
      return new Failover(to, false, false, null, false, List.of(), "");
    }
  }

  /** A command about one site. */
  sealed interface SiteCommand extends Command {
    SiteName site();

    @Override
    default List<SiteName> sites() {
      return List.of(site());
    }
  }

  /**
   * Gives up the failover under way, and goes back to the last owner.
   *
   * @param acceptDataLoss whether to go back even if the last owner cannot catch up
   */
  record Abort(boolean acceptDataLoss) implements Command {}

  /**
   * Declares that a site will never return.
   *
   * @param releasedNetworks those of its networks that have been reused, and that shields must no
   *     longer refuse
   */
  record Decommission(SiteName site, List<String> releasedNetworks) implements SiteCommand {}

  /** Declares a site down, for the failover under way. */
  record Attest(SiteName site, @Nullable Generation expectedGeneration) implements SiteCommand {
    public Attest(SiteName site) {
      this(site, null);
    }
  }

  /** Fences a non-owner: one level of it, or each in turn until one is proof. */
  record FenceSite(SiteName site, @Nullable Integer level) implements SiteCommand {}

  /** Reads a site's targets now: all of them, or one level's. */
  record CheckSite(SiteName site, @Nullable Integer level) implements SiteCommand {}

  /** Brings a fenced site back as a standby. */
  record ReturnToStandby(
      SiteName site,
      boolean dryRun,
      boolean discardDiverged,
      Duration timeout,
      @Nullable Generation expectedGeneration)
      implements SiteCommand {
    public static final Duration DEFAULT_TIMEOUT = Duration.ofMinutes(10);

    public ReturnToStandby(
        SiteName site, boolean dryRun, boolean discardDiverged, Duration timeout) {
      this(site, dryRun, discardDiverged, timeout, null);
    }
  }

  /** Marks a site as being worked on; a length of zero ends the mark. */
  record Prepare(SiteName site, Duration length) implements SiteCommand {}

  /** Stops automatic failover and moves: for a time, or until resumed. */
  record Pause(@Nullable Duration length) implements Command {}

  /** Ends a pause. */
  record Resume() implements Command {}

  /** Lets a held change apply; with a commit, only if that is still the accepted one. */
  record Approve(@Nullable String commit) implements Command {}

  /**
   * Names the owner of a frozen plan.
   *
   * @param owner null for the one site that is running, if every other is fenced
   * @param acceptDataLoss whether to go on though another site is running
   * @param above a generation that the author knows of, and the store may not
   */
  record Recover(@Nullable SiteName owner, boolean dryRun, boolean acceptDataLoss, Generation above)
      implements Command {
    public Recover(SiteName owner) {
      this(owner, false, false, Generation.NONE);
    }

    @Override
    public List<SiteName> sites() {
      return Stream.ofNullable(owner).toList();
    }
  }

  /** Moves a site's plans. It is asked of no one plan. */
  record Evacuate(EvacuationOrder order) implements Command {}

  /** Has an evacuation start nothing more. It is asked of no one plan. */
  record CancelEvacuation(OperationId evacuation) implements Command {}

  /**
   * A failover as an evacuation asks for it.
   *
   * @param maxLossBytes refuses it unless the destination's lag is known, and at most this
   * @param waits whether it stops before the grant, until it is asked for again
   * @param together the plans that leave with it; if given, it is refused where another would keep
   *     a device that it needs from firing
   */
  record EvacuationFailover(
      Failover failover,
      @Nullable Long maxLossBytes,
      boolean waits,
      @Nullable Set<PlanName> together)
      implements Command {
    @Override
    public List<SiteName> sites() {
      return failover.sites();
    }
  }
}
