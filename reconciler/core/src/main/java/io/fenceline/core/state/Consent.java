package io.fenceline.core.state;

import io.fenceline.core.plan.SiteName;
import java.util.Collections;
import java.util.Map;
import java.util.TreeMap;

/** What operators have taken on themselves, for one failover. */
public record Consent(Map<SiteName, Attestation> attestations, boolean acceptDataLoss) {
  public static final Consent NONE = new Consent(Map.of(), false);

  public Consent {
    attestations = Collections.unmodifiableMap(new TreeMap<>(attestations));
  }

  /** Someone's word that a site is down. */
  public record Attestation(String who, String reason, Tick made) {}

  public Consent attesting(SiteName site, Attestation attestation) {
    Map<SiteName, Attestation> all = new TreeMap<>(attestations);
    all.put(site, attestation);
    return new Consent(all, acceptDataLoss);
  }

  public Consent withAcceptDataLoss(boolean value) {
    return new Consent(attestations, value);
  }
}
