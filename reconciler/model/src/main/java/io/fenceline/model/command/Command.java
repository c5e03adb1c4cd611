package io.fenceline.model.command;

import io.fenceline.model.plan.Generation;
import io.fenceline.model.plan.PlanName;
import io.fenceline.model.plan.SiteName;
import io.soabase.recordbuilder.core.RecordBuilder;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What an operator, a commit or an evacuation can ask the leader to do to a plan. Who asked, and
 * why, is in the request's {@link Origin}.
 *
 * <p>Build a command that has options from its factory and its {@code with} methods, as in {@code
 * Failover.to(site).withPlanned(true)}. Commands are stored as JSON while they wait for the leader,
 * so renaming a component changes the stored format.
 */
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
  @RecordBuilder
  record Failover(
      SiteName to,
      boolean planned,
      boolean dryRun,
      @Nullable Generation expectedGeneration,
      boolean acceptDataLoss,
      List<SiteName> attested,
      String attestReason,
      boolean acceptUnknownLoss)
      implements Command, CommandFailoverBuilder.With {
    /** An unplanned failover, which attests nothing and accepts no loss. */
    public static Failover to(SiteName site) {
      return new Failover(site, false, false, null, false, List.of(), "", false);
    }

    public Failover withAttestation(List<SiteName> sitesDown, String reason) {
      return withAttested(sitesDown).withAttestReason(reason);
    }

    @Override
    public List<SiteName> sites() {
      return Stream.concat(Stream.of(to), attested.stream()).toList();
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
  record Abort(boolean acceptDataLoss) implements Command {
    public static final Abort WITHOUT_DATA_LOSS = new Abort(false);
    public static final Abort ACCEPTING_DATA_LOSS = new Abort(true);
  }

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

  /** Fences a site that is not the owner: at one level, or at each in turn until one is proven. */
  record FenceSite(SiteName site, @Nullable Integer level) implements SiteCommand {
    public static FenceSite allLevels(SiteName site) {
      return new FenceSite(site, null);
    }
  }

  /** Reads a site's targets now: all of them, or one level's. */
  record CheckSite(SiteName site, @Nullable Integer level) implements SiteCommand {
    public static CheckSite allLevels(SiteName site) {
      return new CheckSite(site, null);
    }
  }

  /** Brings a fenced site back as a standby. */
  @RecordBuilder
  record ReturnToStandby(
      SiteName site,
      boolean dryRun,
      boolean discardDiverged,
      Duration timeout,
      @Nullable Generation expectedGeneration)
      implements SiteCommand, CommandReturnToStandbyBuilder.With {
    public static final int DEFAULT_TIMEOUT_SECONDS = 600;
    public static final Duration DEFAULT_TIMEOUT = Duration.ofSeconds(DEFAULT_TIMEOUT_SECONDS);

    public static ReturnToStandby at(SiteName site) {
      return new ReturnToStandby(site, false, false, DEFAULT_TIMEOUT, null);
    }
  }

  /**
   * Restarts one site's workload, or with no site, every site's with a switchover in between.
   *
   * @param timeout for each site
   */
  @RecordBuilder
  record Restart(
      @Nullable SiteName site,
      boolean dryRun,
      Duration timeout,
      @Nullable Generation expectedGeneration)
      implements Command, CommandRestartBuilder.With {

    public static final int DEFAULT_TIMEOUT_SECONDS = 300;

    public static Restart at(@Nullable SiteName site) {
      return new Restart(site, false, Duration.ofSeconds(DEFAULT_TIMEOUT_SECONDS), null);
    }

    public static Restart rolling() {
      return at(null);
    }

    @Override
    public List<SiteName> sites() {
      return Stream.ofNullable(site).toList();
    }
  }

  /**
   * Promotes an isolated copy of a standby, checks it and removes it.
   *
   * @param site null for the standby whose turn it is
   * @param keep how long the copy stays up after its checks
   */
  record Drill(@Nullable SiteName site, Duration keep) implements Command {
    public static final long MAX_KEEP_SECONDS = 86_400;

    @Override
    public List<SiteName> sites() {
      return Stream.ofNullable(site).toList();
    }
  }

  /** Ends a drill, or the keeping of its copy. */
  record CancelDrill() implements Command {}

  /** Marks a site as being worked on; a length of zero ends the mark. */
  record Prepare(SiteName site, Duration length) implements SiteCommand {}

  /** Stops automatic failover and moves: for a time, or until resumed. */
  record Pause(@Nullable Duration length) implements Command {
    public static final Pause UNTIL_RESUMED = new Pause(null);
  }

  /**
   * Lets the owner write without its standbys for a time; a length of zero ends that.
   *
   * @param doneLocally whether the owner's host has already done so without the store, which voids
   *     the in-sync set
   * @param site where that was done, since the plan may have moved before the store hears of it
   */
  record Relax(Duration length, boolean doneLocally, @Nullable SiteName site) implements Command {
    public static final long MAX_SECONDS = 86_400;

    public Relax(Duration length, boolean doneLocally) {
      this(length, doneLocally, null);
    }
  }

  /** Ends a pause. */
  record Resume() implements Command {}

  /** Lets a held change apply; with a commit, only if that is still the accepted one. */
  record Approve(@Nullable String commit) implements Command {
    public static final Approve ANY_COMMIT = new Approve(null);
  }

  /**
   * Names the owner of a frozen plan.
   *
   * @param owner null for the one site that is running, if every other is fenced
   * @param acceptDataLoss whether to go on though another site is running
   * @param above a generation that the author knows of, and the store may not
   */
  @RecordBuilder
  record Recover(@Nullable SiteName owner, boolean dryRun, boolean acceptDataLoss, Generation above)
      implements Command, CommandRecoverBuilder.With {
    public static Recover to(@Nullable SiteName owner) {
      return new Recover(owner, false, false, Generation.NONE);
    }

    public static Recover toRunningSite() {
      return to(null);
    }

    @Override
    public List<SiteName> sites() {
      return Stream.ofNullable(owner).toList();
    }
  }

  /** Fails over all the plans that a site owns. It is sent to the leader, and not to a plan. */
  record Evacuate(EvacuationOrder order) implements Command {}

  /** Stops an evacuation from starting more failovers. It is not sent to a plan either. */
  record CancelEvacuation(OperationId evacuation) implements Command {}

  /**
   * A failover as an evacuation asks for it.
   *
   * @param maxLossBytes refuses it unless the destination's lag is known, and at most this
   * @param waits whether it stops before the grant, until it is asked for again
   * @param together the other plans that are being evacuated; if given, the failover is refused
   *     when a plan outside that set would prevent the use of a shared device that it needs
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
