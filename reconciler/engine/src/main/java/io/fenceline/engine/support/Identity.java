package io.fenceline.engine.support;

import io.fenceline.core.calls.CallRecord;
import io.fenceline.core.plan.NodeName;
import io.fenceline.engine.port.Transaction;
import io.fenceline.engine.records.Codec;
import io.fenceline.engine.records.Keys;
import io.fenceline.engine.records.Leadership;
import io.fenceline.engine.records.Member;
import org.jspecify.annotations.Nullable;

/**
 * This process.
 *
 * @param holdsName holds while no other process has taken the name
 */
public record Identity(NodeName name, Member member, Transaction.Guard holdsName) {
  public Identity(NodeName name, Member member) {
    this(name, member, new Transaction.ValueIs(Keys.member(name), Codec.encode(member)));
  }

  public String incarnation() {
    return member.incarnation();
  }

  public CallRecord.Claim claim() {
    return new CallRecord.Claim(name, incarnation());
  }

  public boolean leads(@Nullable Leadership leadership) {
    return leadership != null
        && leadership.node().equals(name)
        && leadership.incarnation().equals(incarnation());
  }
}
