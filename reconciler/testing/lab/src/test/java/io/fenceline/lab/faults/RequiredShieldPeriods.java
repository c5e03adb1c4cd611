package io.fenceline.lab.faults;

import static io.fenceline.lab.faults.History.first;
import static io.fenceline.lab.faults.History.last;

import io.fenceline.lab.faults.Event.Fault;
import io.fenceline.lab.faults.Event.Grant.Basis;
import io.fenceline.lab.faults.Event.ShieldGap;
import io.fenceline.lab.faults.Event.Span;
import io.fenceline.lab.faults.Event.Write;
import io.fenceline.lab.faults.OwnershipPeriods.OwnershipPeriod;
import java.util.List;
import java.util.stream.Stream;

/** When an owner's shield had to hold. */
record RequiredShieldPeriods(History history, OwnershipPeriods reigns) {
  /** The writes that an owner's shield had to turn away. */
  List<Write> atTheShield(OwnershipPeriod period) {
    return fromUnproven(period, false);
  }

  /** The writes that are not judged, because the owner's firewall had just been emptied. */
  List<Write> inGaps(OwnershipPeriod period) {
    return fromUnproven(period, true);
  }

  private List<Write> fromUnproven(OwnershipPeriod period, boolean inGap) {
    long revoke = reigns.revokedAfter(period.generation());
    List<Span> gaps = gaps(period.site());
    return unproven(period)
        .flatMap(
            threat ->
                history
                    .all(Write.class)
                    .filter(it -> it.client().equals(threat.site()))
                    .filter(it -> it.server().equals(period.site()))
                    .filter(it -> threat.span().contains(it.span().end())))
        .filter(write -> write.span().end() <= revoke)
        .filter(write -> gaps.stream().anyMatch(write.span()::overlaps) == inGap)
        .distinct()
        .toList();
  }

  /** A site that cannot have been proven fenced at any time in a span. */
  private record Threat(String site, Span span) {}

  /** A site that was passed with no proof, while its BMC was dark and it was no standby. */
  private Stream<Threat> unproven(OwnershipPeriod period) {
    Basis basis = period.grant().basis();
    long granted = period.grantedAfter();
    return history
        .all(Fault.class)
        .filter(fault -> basis == Basis.ATTESTED || basis == Basis.BACKED)
        .filter(fault -> fault.kind().silencesBmc() && !fault.machine().equals(period.site()))
        .filter(dark -> dark.span().contains(granted))
        .map(
            dark -> {
              String site = dark.machine();
              long end = dark.span().end();
              long standby = readOnly(site, granted);
              long unfenced =
                  standby == OwnershipPeriods.NEVER
                      ? end
                      : Math.max(
                          last(history.power(site, true), standby), lastWrite(site, standby));
              return new Threat(site, new Span(granted, Math.min(end, unfenced)));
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
              long audit = first(history.audits(), gap.start());
              return new Span(gap.start(), Math.min(gap.end(), audit));
            })
        .toList();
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
}
