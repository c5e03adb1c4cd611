package io.fenceline.core.failover;

import io.fenceline.kernel.PlanContext;
import io.fenceline.model.command.Command;
import io.fenceline.model.command.Finding;
import io.fenceline.model.command.Finding.Code;
import io.fenceline.model.command.Remedy;
import io.fenceline.model.command.Remedy.Action;
import java.util.List;
import java.util.Objects;

/**
 * Fits the remedies of a failover's findings to the request that they answer, or to the status. It
 * changes only the advice: {@link Eligibility} has already decided what is refused.
 */
public final class FailoverAdvice {
  private FailoverAdvice() {}

  /** The refusals or blockers of a request, with commands that work as a next attempt at it. */
  static List<Finding> forRequest(
      PlanContext context, Command.Failover failover, List<Finding> findings) {
    if (failover.planned() && context.ownerIsServing()) {
      return findings.stream()
          .filter(finding -> !onlyRepeats(finding, findings))
          .map(FailoverAdvice::withoutLossyFailover)
          .toList();
    }
    // An attestation that has just been refused would be refused again.
    Command.Failover given =
        failover.withAttested(
            failover.attested().stream()
                .filter(site -> !site.equals(failover.to()))
                .filter(
                    site ->
                        findings.stream()
                            .noneMatch(
                                finding ->
                                    finding.code() == Code.SEEN_ACTIVE
                                        && site.equals(finding.site())))
                .toList());
    return findings.stream()
        .map(
            finding ->
                finding.withRemedies(
                    finding.remedies().stream().map(remedy -> remedy.keeping(given)).toList()))
        .toList();
  }

  /** While the owner is serving, the standby can be repaired and no write has to be lost. */
  public static Finding withoutLossyFailover(Finding finding) {
    List<Remedy> safe = finding.remedies().stream().filter(remedy -> !losesWrites(remedy)).toList();
    if (safe.size() == finding.remedies().size()) {
      return finding;
    }
    String wait =
        "wait until "
            + finding.site()
            + " is in sync again; if it stays behind, check its replication";
    Finding rest = finding.withRemedies(safe.isEmpty() ? List.of(Remedy.manual(wait)) : safe);
    return rest.offers(Action.PREPARE)
        ? rest.or(List.of(Remedy.manual("then power it on by hand").continuing()))
        : rest;
  }

  private static boolean losesWrites(Remedy remedy) {
    return remedy.action() == Action.ACCEPT_DATA_LOSS
        || remedy.action() == Action.ACCEPT_UNKNOWN_LOSS;
  }

  /**
   * Whether a finding says that a standby is not ready, while another gives the cause and the
   * command: the standby is powered off, or has diverged.
   */
  public static boolean onlyRepeats(Finding finding, List<Finding> others) {
    return finding.code() == Code.NOT_READY
        && others.stream()
            .filter(other -> Objects.equals(other.site(), finding.site()))
            .anyMatch(
                other ->
                    other.code() == Code.DIVERGED
                        || (other.code() == Code.NODE_SILENT && other.offers(Action.STANDBY)));
  }
}
