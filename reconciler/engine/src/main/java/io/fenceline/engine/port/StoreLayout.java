package io.fenceline.engine.port;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The members of an etcd cluster as one node finds them, for the doctor and for compaction.
 *
 * @param endpoints the endpoints that this node was given, in their order
 * @param members the members that etcd lists; empty if no endpoint would list them
 * @param unlisted why no endpoint would list them
 */
public record StoreLayout(List<Endpoint> endpoints, List<Peer> members, @Nullable String unlisted) {
  /**
   * One endpoint, with either its status or the reason why it gave none.
   *
   * @param refused whether it answered, but refused the request
   */
  public record Endpoint(
      String url, @Nullable Status status, @Nullable String trouble, boolean refused) {}

  /**
   * The status that a member returns.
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
