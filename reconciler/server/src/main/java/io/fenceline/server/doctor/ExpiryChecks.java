package io.fenceline.server.doctor;

import io.fenceline.engine.api.CredentialApi;
import io.fenceline.model.access.CertificateExpiry;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** The doctor's warnings of certificates and tokens that are about to expire. */
public final class ExpiryChecks {
  private ExpiryChecks() {}

  public static List<DoctorFinding> check(CredentialApi credentials, Instant now) {
    Instant soon = now.plus(CredentialApi.EXPIRY_WARNING);
    Map<CertificateExpiry, List<String>> nodes = new LinkedHashMap<>();
    credentials
        .certificates()
        .forEach(
            (node, certificates) ->
                certificates.stream()
                    .filter(certificate -> certificate.expires().isBefore(soon))
                    .forEach(
                        certificate ->
                            nodes
                                .computeIfAbsent(certificate, first -> new ArrayList<>())
                                .add(node.value())));
    List<DoctorFinding> found = new ArrayList<>();
    nodes.forEach((certificate, users) -> found.add(expiring(users, certificate, now)));
    for (CredentialApi.ListedToken token : credentials.tokens()) {
      Instant expires = token.expires();
      if (expires != null && expires.isBefore(soon) && token.isWorthWatching(now)) {
        found.add(
            DoctorFinding.warning(
                DoctorFinding.Code.TOKEN_EXPIRING,
                "the token %s %s. A workload that holds its lease with an expired token stops"
                    .formatted(token.name(), when(expires, now)),
                "if it is still needed, give its user a new one from fenceline token create. Then run: fenceline token revoke "
                    + token.name()));
      }
    }
    return found;
  }

  private static DoctorFinding expiring(
      List<String> nodes, CertificateExpiry certificate, Instant now) {
    boolean ofEtcd = certificate.use() == CertificateExpiry.Use.ETCD_SERVER;
    return new DoctorFinding(
        certificate.expires().isAfter(now)
            ? DoctorFinding.Severity.WARNING
            : DoctorFinding.Severity.ERROR,
        DoctorFinding.Code.CERTIFICATE_EXPIRING,
        "%s %s %s, %s (%s) %s"
            .formatted(
                ofEtcd ? "as seen from" : "on",
                nodes.size() == 1 ? "node" : "nodes",
                String.join(", ", nodes),
                certificate.use().description(),
                certificate.source(),
                when(certificate.expires(), now)),
        ofEtcd ? "renew it on that member's host" : "put a renewed certificate in that file",
        List.of());
  }

  private static String when(Instant expires, Instant now) {
    return (expires.isAfter(now) ? "expires at " : "expired at ")
        + expires.truncatedTo(ChronoUnit.SECONDS);
  }
}
