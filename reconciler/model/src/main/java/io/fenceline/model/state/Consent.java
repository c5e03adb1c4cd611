package io.fenceline.model.state;

import io.fenceline.model.command.OperationId;
import io.fenceline.model.plan.SiteName;
import io.fenceline.model.plan.SortedCopies;
import io.soabase.recordbuilder.core.RecordBuilder;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * The risks that operators have accepted for one failover.
 *
 * @param attestations the sites that someone has declared to be down
 * @param acceptDataLoss whether the failover may lose writes that are known to be missing
 * @param acceptUnknownLoss whether it may go on past {@code max_loss_seconds}
 * @param heldBy the evacuation that has yet to allow the grant
 */
@RecordBuilder
public record Consent(
    Map<SiteName, Attestation> attestations,
    boolean acceptDataLoss,
    boolean acceptUnknownLoss,
    @Nullable OperationId heldBy)
    implements ConsentBuilder.With {
  public static final Consent NONE = new Consent(Map.of(), false, false, null);

  public Consent {
    attestations = SortedCopies.copyOf(attestations);
  }

  /** An operator's statement that a site is down. It is used in place of proof. */
  public record Attestation(String who, String reason, Tick made) {}

  public Consent withAttestation(SiteName site, Attestation attestation) {
    Map<SiteName, Attestation> all = new TreeMap<>(attestations);
    all.put(site, attestation);
    return new Consent(all, acceptDataLoss, acceptUnknownLoss, heldBy);
  }
}
