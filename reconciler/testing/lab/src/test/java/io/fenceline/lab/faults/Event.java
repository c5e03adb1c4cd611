package io.fenceline.lab.faults;

import java.util.BitSet;

/** One line of a history. Times are nanoseconds since the run began, on one monotonic clock. */
sealed interface Event {
  /** A fault was in force throughout its span. A request took effect, if at all, within it. */
  record Span(long start, long end) {
    boolean contains(long time) {
      return start <= time && time <= end;
    }

    boolean overlaps(Span other) {
      return start <= other.end && other.start <= end;
    }
  }

  /** From one healthy plan to the next. */
  record Round(int number, String title, Span span) implements Event {}

  /** {@code during} is the operation that the status showed when it struck, or empty. */
  record Fault(FaultKind kind, String machine, String during, Span span) implements Event {}

  /** A host is about to boot, or has just halted, whoever caused it. */
  record Power(String machine, boolean on, long at) implements Event {}

  /**
   * The plan's replication mode, and its limits on an unplanned failover's loss.
   *
   * @param backedWait what a backed failover adds to {@code maxLoss}
   */
  record Terms(ReplicationMode mode, long maxLoss, long backedWait, long maxLagBytes)
      implements Event {}

  /** Fenceline has acted against a site, or has begun to. */
  record Intervention(Kind kind, String site, long at) implements Event {
    enum Kind {
      AUTOMATIC_FAILOVER,
      /** By the BMC. */
      POWER_OFF,
      /** By the node, or by the dead-man switch. */
      SELF_FENCE
    }
  }

  /** From a flush or a boot, which empty a host's firewall, until a shield was seen there. */
  record ShieldGap(String site, Span span) implements Event {}

  /** Something that the operator did, and what came of it. */
  record Command(String text, String answer, long at) implements Event {
    static final String BY_HAND = "by hand";

    /** A command that got no answer may have been carried out. */
    boolean wasRefused() {
      return answer.startsWith("409");
    }
  }

  /** A site was given the plan. The plan's own history says so, and the lease answers say when. */
  record Grant(long generation, String site, Basis basis) implements Event {
    /** How it got past the other site. */
    enum Basis {
      PLANNED,
      PROVEN,
      ATTESTED,
      BACKED
    }
  }

  /** By this time, some node's status had shown this generation. */
  record Sighting(long generation, long at) implements Event {}

  /** One insert, by a client at one site, into one site's database. */
  record Write(int id, String client, String server, boolean synchronous, Result result, Span span)
      implements Event {
    enum Result {
      ACKNOWLEDGED,
      /** The server answered as a standby. */
      READ_ONLY,
      /** No connection, or no answer: it may have been committed. */
      UNKNOWN
    }

    boolean acknowledged() {
      return result == Result.ACKNOWLEDGED;
    }
  }

  /** One lease request about a site. The generation is 0 when the answer is unknown. */
  record Lease(String node, String site, Answer answer, long generation, Span span)
      implements Event {
    enum Answer {
      ACTIVE,
      /** Another site holds the plan, or this one holds it and is stopped. */
      INACTIVE,
      /** Between a revoke and its grant. */
      NO_OWNER,
      UNKNOWN
    }
  }

  /** The ids that the owner's database held, read from this time on. */
  record Audit(String site, long generation, BitSet ids, long at) implements Event {}

  /** With every fault healed, the operator could not bring the plan back to health. */
  record Stuck(String why, long at) implements Event {}
}
