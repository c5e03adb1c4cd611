package io.fenceline.engine.port;

import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * The members of an etcd cluster as one node finds them, for the doctor, the status and compaction.
 *
 * @param endpoints the endpoints that this node was given, in their order
 * @param members the members that etcd lists; empty if no endpoint would list them
 * @param unlisted why no endpoint would list them
 */
public record StoreLayout(List<Endpoint> endpoints, List<Peer> members, @Nullable String unlisted) {
  /** The flags with which etcd compacts itself. */
  public static final String AUTO_COMPACTION =
      "--auto-compaction-mode=periodic --auto-compaction-retention=5m";

  /** How an operator makes etcd's file smaller. */
  public static final String FREE_SPACE =
      "run etcdctl compact REVISION, then etcdctl defrag on one member at a time";

  private static final long DEFAULT_QUOTA_BYTES = 2L << 30;

  /** Above the half at which a leader compacts even an etcd that it shares with other programs. */
  private static final double FILLING_RATIO = 0.6;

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
      List<String> alarms) {
    /** Its quota, or etcd's default if it would not say. A negative quota means no limit. */
    public long assumedQuotaBytes() {
      return Objects.requireNonNullElse(quotaBytes, DEFAULT_QUOTA_BYTES);
    }

    /** The share of the quota that its file takes. At 1, etcd refuses writes. */
    public double quotaRatio() {
      return assumedQuotaBytes() > 0 ? (double) sizeBytes / assumedQuotaBytes() : 0;
    }

    public boolean fillsUp() {
      return quotaRatio() >= FILLING_RATIO;
    }
  }

  /**
   * One member.
   *
   * @param addresses what the hosts of its peer URLs resolve to
   */
  public record Peer(String id, String name, boolean votes, List<String> addresses) {}
}
