package io.fenceline.server.metrics;

import io.fenceline.engine.api.ClusterStatus;
import io.fenceline.engine.api.CredentialApi;
import io.prometheus.metrics.model.snapshots.MetricSnapshot;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** The gauges of when certificates and tokens expire. */
final class ExpiryGauges {
  private ExpiryGauges() {}

  /**
   * A node that is cut off exports only its own certificates, since the rest may be out of date.
   */
  static List<MetricSnapshot> read(ClusterStatus cluster, CredentialApi credentials, Instant now) {
    GaugeSet gauges = new GaugeSet();
    boolean current = ClusterGauges.isRecent(cluster);
    credentials
        .certificates()
        .forEach(
            (node, certificates) -> {
              if (current || node.equals(cluster.node())) {
                certificates.forEach(
                    certificate ->
                        gauges
                            .family(
                                "certificate_expiry_timestamp_seconds",
                                "When a certificate that the node relies on expires")
                            .set(
                                (double) certificate.expires().getEpochSecond(),
                                "node_name",
                                node.value(),
                                "use",
                                certificate.use().name(),
                                "source",
                                certificate.source()));
              }
            });
    // Tokens in different nodes' files can have the same name, and a series may appear only once.
    Map<String, Long> expiries = new TreeMap<>();
    for (CredentialApi.ListedToken token : credentials.tokens()) {
      Instant expires = token.expires();
      if (current && expires != null && token.isWorthWatching(now)) {
        expiries.merge(token.name(), expires.getEpochSecond(), Math::min);
      }
    }
    expiries.forEach(
        (name, expires) ->
            gauges
                .family("token_expiry_timestamp_seconds", "When a token expires")
                .set(expires.doubleValue(), "token", name));
    return gauges.snapshots();
  }
}
