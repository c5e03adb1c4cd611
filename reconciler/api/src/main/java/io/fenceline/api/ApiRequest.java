package io.fenceline.api;

import static io.fenceline.api.RequestField.Format.COMMIT_ID;
import static io.fenceline.api.RequestField.Format.NAME;
import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.annotation.JsonInclude;
import io.fenceline.api.RequestField.Rule;
import io.fenceline.model.access.TokenRole;
import io.fenceline.model.command.Command;
import io.fenceline.model.command.EvacuationOrder;
import io.fenceline.model.plan.Generation;
import io.fenceline.model.plan.Selector;
import io.fenceline.model.plan.SiteName;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The JSON bodies of the API's POST routes. The command line sends these records, the routes read
 * them with {@link RequestReader}, and the OpenAPI document's request schemas are generated from
 * them.
 *
 * <p>A component is a field, in snake case. It is required unless it is a boolean or nullable. Its
 * type and its {@link Rule} give its limits. To add a flag, add a component here and a picocli
 * option to the command that builds the record.
 */
@JsonInclude(JsonInclude.Include.NON_NULL)
public interface ApiRequest {
  String UNKNOWN_LOSS_DOC =
      "Fail over even if the loss may exceed max_loss_seconds. All other checks still apply.";
  String GENERATION_DOC = "Refuse at any other generation.";
  String ATTEST_DOC = "The token's holder attests that these sites are down.";
  String LEVEL_DOC = "Only this level.";
  String COMMIT_DOC = "A commit's id, or its beginning.";
  int MAX_LEVEL = 1000;

  /**
   * Checks the rules that involve several fields.
   *
   * @throws InvalidRequestException naming the field to change
   */
  default void check() {}

  private static void requireReasonUnlessZero(Duration seconds, @Nullable String reason) {
    if (!seconds.isZero() && (reason == null || RequestField.isBlank(reason))) {
      throw InvalidRequestException.field(
          "reason", reason == null ? "is required" : "must not be blank");
    }
  }

  /** A request that is recorded in the history, with an optional reason and tag. */
  interface Recorded extends ApiRequest {
    @Nullable String reason();

    @Nullable String tag();
  }

  /** An operator's statement that sites are down, inside a failover or an evacuation. */
  record Attestation(@Rule(min = 1, max = 64) List<SiteName> sites, String reason) {
    private static List<SiteName> sitesOf(@Nullable Attestation attest) {
      return attest == null ? List.of() : attest.sites.stream().distinct().toList();
    }

    private static String reasonOf(@Nullable Attestation attest) {
      return attest == null ? "" : attest.reason;
    }
  }

  /** {@code POST PLAN/failover}. */
  record Failover(
      SiteName to,
      @Rule(doc = "Lose nothing, and cut no power.") boolean planned,
      boolean dryRun,
      @Rule(doc = GENERATION_DOC) @Nullable Generation expectedGeneration,
      boolean acceptDataLoss,
      @Rule(doc = UNKNOWN_LOSS_DOC) boolean acceptUnknownLoss,
      @Rule(doc = ATTEST_DOC) @Nullable Attestation attest,
      @Nullable String reason,
      @Rule(format = NAME) @Nullable String tag)
      implements Recorded {
    public Command toCommand() {
      return Command.Failover.to(to)
          .withPlanned(planned)
          .withDryRun(dryRun)
          .withExpectedGeneration(expectedGeneration)
          .withAcceptDataLoss(acceptDataLoss)
          .withAcceptUnknownLoss(acceptUnknownLoss)
          .withAttestation(Attestation.sitesOf(attest), Attestation.reasonOf(attest));
    }
  }

  /** {@code POST PLAN/abort}. */
  record Abort(
      boolean acceptDataLoss, @Nullable String reason, @Rule(format = NAME) @Nullable String tag)
      implements Recorded {}

  /** {@code POST PLAN/restart}. */
  record Restart(
      @Rule(doc = "Only this site. Without it, every site is restarted, with a switchover.")
          @Nullable SiteName site,
      boolean dryRun,
      @Rule(defaultValue = Command.Restart.DEFAULT_TIMEOUT_SECONDS, doc = "For each site.")
          @Nullable Duration timeoutSeconds,
      @Rule(doc = GENERATION_DOC) @Nullable Generation expectedGeneration,
      @Nullable String reason,
      @Rule(format = NAME) @Nullable String tag)
      implements Recorded {

    public Command toCommand() {
      Command.Restart command =
          Command.Restart.at(site).withDryRun(dryRun).withExpectedGeneration(expectedGeneration);
      return timeoutSeconds == null ? command : command.withTimeout(timeoutSeconds);
    }
  }

  /** {@code POST PLAN/drill}. */
  record Drill(
      @Rule(doc = "The standby to copy. Without it, the standbys take turns.")
          @Nullable SiteName site,
      @Rule(max = Command.Drill.MAX_KEEP_SECONDS, doc = "Leave the copy up for this long.")
          @Nullable Duration keepSeconds,
      @Nullable String reason,
      @Rule(format = NAME) @Nullable String tag)
      implements Recorded {
    public Command toCommand() {
      return new Command.Drill(site, requireNonNullElse(keepSeconds, Duration.ZERO));
    }
  }

  /** {@code POST PLAN/drill/cancel}. */
  record CancelDrill(@Nullable String reason, @Rule(format = NAME) @Nullable String tag)
      implements Recorded {}

  /** {@code POST PLAN/pause}. */
  record Pause(
      @Nullable Duration seconds,
      @Nullable String reason,
      @Rule(format = NAME) @Nullable String tag)
      implements Recorded {}

  /** {@code POST PLAN/resume}. */
  record Resume(@Nullable String reason, @Rule(format = NAME) @Nullable String tag)
      implements Recorded {}

  /** {@code POST PLAN/relax}. */
  record Relax(
      @Rule(
              allowZero = true,
              max = Command.Relax.MAX_SECONDS,
              doc = "0 ends it. Any other needs a reason.")
          Duration seconds,
      @Nullable String reason,
      @Rule(format = NAME) @Nullable String tag)
      implements Recorded {
    @Override
    public void check() {
      requireReasonUnlessZero(seconds, reason);
    }
  }

  /** {@code POST PLAN/approve}. */
  record ApproveChange(
      @Rule(format = COMMIT_ID, doc = COMMIT_DOC) @Nullable String commit,
      @Nullable String reason,
      @Rule(format = NAME) @Nullable String tag)
      implements Recorded {}

  /** {@code POST /api/v1/source/approve}. */
  record ApproveCommit(
      @Rule(format = COMMIT_ID, doc = COMMIT_DOC) String commit, @Nullable String reason)
      implements ApiRequest {}

  /** {@code POST PLAN/recover}. */
  record Recover(
      @Nullable SiteName owner,
      @Rule(doc = "Instead of owner: the one site that is running.") boolean detectOwner,
      boolean dryRun,
      boolean acceptDataLoss,
      // The limit leaves room for every later generation in a JSON number.
      @Rule(max = 1_000_000_000_000_000L) @Nullable Generation aboveGeneration,
      @Nullable String reason,
      @Rule(format = NAME) @Nullable String tag)
      implements Recorded {
    @Override
    public void check() {
      if (detectOwner && (owner != null || acceptDataLoss)) {
        throw InvalidRequestException.field(
            "detect_owner", "cannot be combined with owner or accept_data_loss");
      } else if (!detectOwner && owner == null) {
        throw InvalidRequestException.field("owner", "is required");
      }
    }

    public Command toCommand() {
      return Command.Recover.to(owner)
          .withDryRun(dryRun)
          .withAcceptDataLoss(acceptDataLoss)
          .withAbove(requireNonNullElse(aboveGeneration, Generation.NONE));
    }
  }

  /** {@code POST PLAN/sites/SITE/attest}. */
  record Attest(
      @Rule(doc = GENERATION_DOC) @Nullable Generation expectedGeneration,
      String reason,
      @Rule(format = NAME) @Nullable String tag)
      implements Recorded {}

  /** {@code POST PLAN/sites/SITE/fence} and {@code POST PLAN/sites/SITE/check}. */
  record FenceOrCheck(
      @Rule(min = 1, max = MAX_LEVEL, doc = LEVEL_DOC) @Nullable Integer level,
      @Nullable String reason,
      @Rule(format = NAME) @Nullable String tag)
      implements Recorded {}

  /** {@code POST PLAN/sites/SITE/readings}. */
  record Readings(@Rule(min = 1, max = MAX_LEVEL, doc = LEVEL_DOC) @Nullable Integer level)
      implements ApiRequest {}

  /** {@code POST PLAN/sites/SITE/prepare}. */
  record Prepare(
      @Rule(allowZero = true, doc = "0 ends the mark. Any other needs a reason.") Duration seconds,
      @Nullable String reason,
      @Rule(format = NAME) @Nullable String tag)
      implements Recorded {
    @Override
    public void check() {
      // Silencing drift alerts needs a reason. Turning them on again does not.
      requireReasonUnlessZero(seconds, reason);
    }
  }

  /** {@code POST PLAN/sites/SITE/standby}. */
  record Standby(
      boolean dryRun,
      boolean discardDiverged,
      @Rule(defaultValue = Command.ReturnToStandby.DEFAULT_TIMEOUT_SECONDS)
          @Nullable Duration timeoutSeconds,
      @Rule(doc = GENERATION_DOC) @Nullable Generation expectedGeneration,
      @Nullable String reason,
      @Rule(format = NAME) @Nullable String tag)
      implements Recorded {
    public Command toCommand(SiteName site) {
      Command.ReturnToStandby command =
          Command.ReturnToStandby.at(site)
              .withDryRun(dryRun)
              .withDiscardDiverged(discardDiverged)
              .withExpectedGeneration(expectedGeneration);
      return timeoutSeconds == null ? command : command.withTimeout(timeoutSeconds);
    }
  }

  /** {@code POST PLAN/sites/SITE/decommission}. */
  record Decommission(
      @Rule(doc = "Networks of the site that have been reused, which shields must let through.")
          @Nullable List<String> releaseNetworks,
      String reason,
      @Rule(format = NAME) @Nullable String tag)
      implements Recorded {}

  /** {@code POST /api/v1/evacuations}. */
  record Evacuate(
      @Rule(doc = "A site or a zone.") SiteName from,
      @Rule(doc = "A site, or a zone in which each plan goes to its best site.") SiteName to,
      @Nullable String selector,
      boolean planned,
      boolean dryRun,
      boolean acceptDataLoss,
      @Rule(doc = UNKNOWN_LOSS_DOC) boolean acceptUnknownLoss,
      @Nullable Long maxLossBytes,
      @Rule(doc = ATTEST_DOC) @Nullable Attestation attest,
      @Rule(
              min = 1,
              max = EvacuationOrder.MAX_PARALLEL,
              defaultValue = EvacuationOrder.DEFAULT_PARALLEL)
          @Nullable Integer parallel,
      @Nullable String reason,
      @Rule(format = NAME) @Nullable String tag)
      implements Recorded {
    @Override
    public void check() {
      parsedSelector();
      List<SiteName> attested = Attestation.sitesOf(attest);
      if (from.equals(to)) {
        throw InvalidRequestException.field("to", "must not be the site that is evacuated");
      } else if (attested.contains(to)) {
        throw InvalidRequestException.field("attest.sites", "must not name the destination");
      } else if (planned && attested.contains(from)) {
        throw InvalidRequestException.field(
            "attest.sites", "must not name the site that a planned evacuation asks to hand over");
      } else if (maxLossBytes != null && (planned || acceptDataLoss)) {
        throw InvalidRequestException.field(
            "max_loss_bytes", "cannot be combined with planned or accept_data_loss");
      }
    }

    public Command toCommand() {
      return new Command.Evacuate(
          EvacuationOrder.of(from, to)
              .withSelector(parsedSelector().toString())
              .withPlanned(planned)
              .withDryRun(dryRun)
              .withAcceptDataLoss(acceptDataLoss)
              .withAcceptUnknownLoss(acceptUnknownLoss)
              .withMaxLossBytes(maxLossBytes)
              .withAttestation(Attestation.sitesOf(attest), Attestation.reasonOf(attest))
              .withParallel(requireNonNullElse(parallel, EvacuationOrder.DEFAULT_PARALLEL)));
    }

    private Selector parsedSelector() {
      try {
        return Selector.parse(requireNonNullElse(selector, ""));
      } catch (IllegalArgumentException e) {
        throw InvalidRequestException.field("selector", "cannot be read: " + e.getMessage());
      }
    }
  }

  /** {@code POST /api/v1/evacuations/ID/cancel}. */
  record CancelEvacuation(@Nullable String reason) implements ApiRequest {}

  /** {@code POST /api/v1/tokens}. */
  record CreateToken(
      String name,
      TokenRole role,
      @Rule(min = 1, max = 1000, doc = "Only these plans. A name may end in *.")
          @Nullable List<String> plans,
      @Rule(doc = "A time with its zone, such as 2027-01-31T03:00:00Z.") @Nullable String expires)
      implements ApiRequest {}

  /** {@code POST /api/v1/tokens/revoke}. */
  record RevokeToken(String name) implements ApiRequest {}

  /** The body of a POST that takes no fields, such as {@code /api/v1/doctor}. */
  record Empty() implements ApiRequest {}
}
