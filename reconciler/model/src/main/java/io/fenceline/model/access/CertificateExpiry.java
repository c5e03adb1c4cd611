package io.fenceline.model.access;

import java.time.Instant;
import java.util.List;

/**
 * When a certificate that a node relies on expires.
 *
 * @param source where the node got it: a file's path, or a server's URL
 */
public record CertificateExpiry(Use use, String source, Instant expires) {
  /** What the certificate is for. */
  public enum Use {
    API("the API's certificate"),
    ETCD_CLIENT("the client certificate for etcd"),
    ETCD_SERVER("the certificate of an etcd member"),
    ETCD_AUTHORITY("the certificate authority for etcd"),
    GIT_AUTHORITY("the certificate authority for Git"),
    FORGE_AUTHORITY("the certificate authority for the forge"),
    NOTIFY_AUTHORITY("the certificate authority for notifications");

    private final String description;

    Use(String description) {
      this.description = description;
    }

    public String description() {
      return description;
    }
  }

  /** All of one node's certificates. */
  public record OfNode(List<CertificateExpiry> certificates) {}
}
