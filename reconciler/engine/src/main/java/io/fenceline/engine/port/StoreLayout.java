package io.fenceline.engine.port;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A replicated store, as one node finds it.
 *
 * @param endpoints those that this node was given, in their order
 * @param members as the store lists them; empty if it would not
 * @param unlisted why it would not
 */
public record StoreLayout(List<Endpoint> endpoints, List<Peer> members, @Nullable String unlisted) {
  /**
   * One endpoint, with its status or else its trouble.
   *
   * @param refused whether it works, and turned the question down
   */
  public record Endpoint(
      String url, @Nullable Status status, @Nullable String trouble, boolean refused) {}

  /**
   * What a member says of itself.
   *
   * @param quotaBytes null if it would not say
   * @param alarms those of the whole cluster
   */
  public record Status(
      String cluster,
      String member,
      String version,
      boolean leads,
      long sizeBytes,
      long usedBytes,
      @Nullable Long quotaBytes,
      List<String> alarms) {}

  /**
   * One member.
   *
   * @param addresses what the hosts of its peer URLs resolve to
   */
  public record Peer(String id, String name, boolean votes, List<String> addresses) {}
}
