package io.fenceline.lab.faults;

import io.fenceline.lab.faults.Event.Attestation;
import io.fenceline.lab.faults.Event.Audit;
import io.fenceline.lab.faults.Event.Fault;
import io.fenceline.lab.faults.Event.Grant.Basis;
import io.fenceline.lab.faults.Event.Lease;
import io.fenceline.lab.faults.Event.Power;
import io.fenceline.lab.faults.Event.Release;
import io.fenceline.lab.faults.Event.ShieldGap;
import io.fenceline.lab.faults.Event.Span;
import io.fenceline.lab.faults.Event.Write;
import io.fenceline.lab.faults.Reigns.Reign;
import java.util.List;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/** The stated limits of the promises, as spans of a history. The checker excuses nothing else. */
record Limits(History history, Reigns reigns) {
  /**
   * When an old owner's host ran as a primary because it had booted as one. Each span ends when the
   * host halts, and all end for good when it answers as a standby, which no boot may undo. A boot
   * that the failover should have dealt with does not count.
   */
  List<Span> returns(Reign old) {
    long standby = readOnly(old.site(), reigns.overtaken(old));
    return boots(old.site())
        .filter(boot -> boot >= old.grantedAfter() && boot < standby)
        .filter(boot -> isBeyondTheFailover(old, boot))
        .mapToObj(boot -> new Span(boot, Math.min(halt(old.site(), boot), standby)))
        .toList();
  }

  /** The writes that an owner's shield had to turn away. */
  List<Write> atTheShield(Reign reign) {
    long revoke = reigns.revokedAfter(reign.generation());
    List<Span> gaps = gaps(reign.site());
    return Stream.concat(unproven(reign), released(reign))
        .flatMap(
            threat ->
                history
                    .all(Write.class)
                    .filter(it -> it.client().equals(threat.site()))
                    .filter(it -> it.server().equals(reign.site()))
                    .filter(it -> threat.span().contains(it.span().end())))
        .filter(write -> write.span().end() <= revoke)
        .filter(write -> gaps.stream().noneMatch(write.span()::overlaps))
        .distinct()
        .toList();
  }

  /** A site that cannot have been proven fenced at any time in a span. */
  private record Threat(String site, Span span) {}

  /** A site that was passed with no proof, while its BMC was dark and it was no standby. */
  private Stream<Threat> unproven(Reign reign) {
    Basis basis = reign.grant().basis();
    long granted = reign.grantedAfter();
    return history
        .all(Fault.class)
        .filter(fault -> basis == Basis.ATTESTED || basis == Basis.BACKED)
        .filter(fault -> fault.kind().darkensBmc() && !fault.machine().equals(reign.site()))
        .filter(dark -> dark.span().contains(granted))
        .map(
            dark -> {
              String site = dark.machine();
              long end = dark.span().end();
              long standby = readOnly(site, granted);
              long unfenced =
                  standby == Reigns.NEVER
                      ? end
                      : Math.max(last(boots(site), standby), lastWrite(site, standby));
              return new Threat(site, new Span(granted, Math.min(end, unfenced)));
            });
  }

  /** A site that Fenceline itself powered on, for as long as it then took writes. */
  private Stream<Threat> released(Reign reign) {
    return history
        .all(Release.class)
        .filter(it -> !it.site().equals(reign.site()) && it.at() > reign.firstAcknowledged())
        .map(
            it -> {
              long over = Math.min(halt(it.site(), it.at()), readOnly(it.site(), it.at()));
              return new Threat(it.site(), new Span(it.at(), lastWrite(it.site(), over)));
            });
  }

  /** An audit finds the plan healthy, so no flush or boot before it excuses anything after it. */
  private List<Span> gaps(String site) {
    return history
        .all(ShieldGap.class)
        .filter(gap -> gap.site().equals(site))
        .map(ShieldGap::span)
        .map(
            gap -> {
              long audit = first(history.all(Audit.class).mapToLong(Audit::at), gap.start());
              return new Span(gap.start(), Math.min(gap.end(), audit));
            })
        .toList();
  }

  /** A host that was off when it was checked, attested or last heard of may boot at any time. */
  private boolean isBeyondTheFailover(Reign old, long boot) {
    Basis basis = reigns.successor(old).map(next -> next.grant().basis()).orElse(Basis.PROVEN);
    long revoke = reigns.revokedAfter(old.generation());
    if (boot >= revoke) {
      // A planned failover leaves a standby, which boots as one.
      return basis != Basis.PLANNED;
    }
    Span unnoticed = new Span(boot, revoke);
    return switch (basis) {
      case PLANNED, PROVEN -> false;
      case ATTESTED ->
          history
              .all(Attestation.class)
              .filter(it -> it.site().equals(old.site()))
              .anyMatch(it -> old.grantedAfter() <= it.at() && it.at() <= boot);
      case BACKED ->
          history
              .all(Lease.class)
              .filter(it -> it.node().equals(old.site()) && it.answer() != Lease.Answer.UNKNOWN)
              .noneMatch(it -> unnoticed.contains(it.span().start()));
    };
  }

  private LongStream boots(String site) {
    return history
        .all(Power.class)
        .filter(power -> power.on() && power.machine().equals(site))
        .mapToLong(Power::at);
  }

  /** When the last write that a site acknowledged was sent, of those sent before a time. */
  private long lastWrite(String site, long before) {
    return last(
        history
            .all(Write.class)
            .filter(write -> write.acknowledged() && write.server().equals(site))
            .mapToLong(write -> write.span().start()),
        before);
  }

  private long halt(String site, long after) {
    return first(
        history
            .all(Power.class)
            .filter(power -> !power.on() && power.machine().equals(site))
            .mapToLong(Power::at),
        after);
  }

  /** When a site had refused a write as a standby, of those sent after a time. */
  private long readOnly(String site, long after) {
    return first(
        history
            .all(Write.class)
            .filter(write -> write.result() == Write.Result.READ_ONLY)
            .filter(write -> write.server().equals(site) && write.span().start() > after)
            .mapToLong(write -> write.span().end()),
        after);
  }

  private static long last(LongStream times, long before) {
    return times.filter(time -> time < before).max().orElse(0);
  }

  private static long first(LongStream times, long after) {
    return times.filter(time -> time > after).min().orElse(Reigns.NEVER);
  }
}
