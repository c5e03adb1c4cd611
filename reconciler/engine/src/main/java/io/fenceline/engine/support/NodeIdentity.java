package io.fenceline.engine.support;

import io.fenceline.engine.port.Transaction;
import io.fenceline.engine.store.LeaderRecord;
import io.fenceline.engine.store.MemberRecord;
import io.fenceline.engine.store.RecordCodec;
import io.fenceline.engine.store.StoreKeys;
import io.fenceline.model.call.CallRecord;
import io.fenceline.model.plan.NodeName;
import org.jspecify.annotations.Nullable;

/**
 * This process: the node's name, and an incarnation that is new at every start.
 *
 * @param holdsName a guard that fails once another process has taken over the node's name
 */
public record NodeIdentity(NodeName name, MemberRecord member, Transaction.Guard holdsName) {
  public NodeIdentity(NodeName name, MemberRecord member) {
    this(name, member, new Transaction.ValueIs(StoreKeys.member(name), RecordCodec.encode(member)));
  }

  public String incarnation() {
    return member.incarnation();
  }

  public CallRecord.Claim claim() {
    return new CallRecord.Claim(name, incarnation());
  }

  public boolean leads(@Nullable LeaderRecord leadership) {
    return leadership != null
        && leadership.node().equals(name)
        && leadership.incarnation().equals(incarnation());
  }
}
