package io.fenceline.lab.faults;

import io.fenceline.lab.faults.Event.Command;
import io.fenceline.lab.faults.Event.Fault;
import io.fenceline.lab.faults.Event.Lease;
import io.fenceline.lab.faults.Event.Power;
import io.fenceline.lab.faults.Event.Round;
import io.fenceline.lab.faults.Event.Span;
import io.fenceline.lab.faults.Event.Write;
import io.fenceline.lab.faults.OwnershipPeriods.OwnershipPeriod;
import io.fenceline.lab.faults.TimelineStrip.Mark;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** Draws a history as one SVG, with a strip for each round. */
final class TimelineDrawing {
  private static final Map<String, String> SITES =
      new TreeMap<>(Map.of("dc1", "#1f6fb2", "dc2", "#1b8a5a"));
  private static final String OFF = "#d5d9de";
  private static final String LOST = "#f0a202";
  private static final String LATE = "#8e44ad";
  private static final String SHIELDED = "#323f4b";
  private static final String FAULT = "#f6c6bd";
  private static final String BROKEN = "#e11d1d";
  private static final long WRITE_GAP_NANOS = 300_000_000L;
  private static final long LEASE_GAP_NANOS = 600_000_000L;

  private final History history;
  private final HistoryChecker historyChecker;
  private final List<Violation> violations;

  TimelineDrawing(History history, HistoryChecker historyChecker, List<Violation> violations) {
    this.history = history;
    this.historyChecker = historyChecker;
    this.violations = violations;
  }

  String svg() {
    SvgCanvas svgCanvas = new SvgCanvas();
    int y = header(svgCanvas);
    List<Mark> faults = history.all(Fault.class).map(TimelineDrawing::mark).toList();
    List<Mark> commands = history.all(Command.class).map(TimelineDrawing::mark).toList();
    Map<String, List<Mark>> lanes = lanes();
    for (Round round : history.all(Round.class).toList()) {
      svgCanvas.heading(
          TimelineStrip.MARGIN,
          y + 22,
          TimelineStrip.INK,
          "Round " + round.number() + ": " + round.title());
      TimelineStrip strip = new TimelineStrip(round.span(), y + 34);
      strip.packed("faults", faults);
      strip.gap();
      strip.packed("operator", commands);
      strip.gap();
      lanes.forEach(strip::lane);
      List<Mark> broken =
          violations.stream()
              .filter(it -> round.span().contains(it.at()))
              .map(TimelineDrawing::mark)
              .toList();
      if (!broken.isEmpty()) {
        strip.packed("violations", broken);
      }
      y = strip.drawOn(svgCanvas);
    }
    return svgCanvas.svg(TimelineStrip.WIDTH, y + TimelineStrip.MARGIN);
  }

  private int header(SvgCanvas svgCanvas) {
    svgCanvas.heading(
        TimelineStrip.MARGIN,
        22,
        violations.isEmpty() ? TimelineStrip.INK : BROKEN,
        "Faults: %d    Failovers: %d    Acknowledged writes: %d    Violations: %d"
            .formatted(
                history.all(Fault.class).count(),
                historyChecker.ownershipPeriods().handovers().size(),
                history.all(Write.class).filter(Write::acknowledged).count(),
                violations.size()));
    Map<String, String> legend = new LinkedHashMap<>(SITES);
    legend.put("host off", OFF);
    legend.put("acknowledged, then lost", LOST);
    legend.put("taken by an old owner, after the new one's first", LATE);
    legend.put("from the unproven site, and not let in", SHIELDED);
    double x = TimelineStrip.MARGIN;
    for (Map.Entry<String, String> entry : legend.entrySet()) {
      svgCanvas.box(x, 33, 12, 12, entry.getValue(), "");
      svgCanvas.text(x + 16, 43, TimelineStrip.FAINT, entry.getKey());
      x += 36 + entry.getKey().length() * 5.4;
    }
    return 52;
  }

  private Map<String, List<Mark>> lanes() {
    Map<String, List<Mark>> lanes = new LinkedHashMap<>();
    lanes.put("owner", historyChecker.ownershipPeriods().all().stream().map(this::mark).toList());
    lanes.put(
        "active lease", SITES.keySet().stream().flatMap(site -> leases(site).stream()).toList());
    for (String site : SITES.keySet()) {
      lanes.put(site + " async writes", writes(site, false));
      lanes.put(site + " sync writes", writes(site, true));
    }
    Stream<Write> turnedAway =
        inOwnershipPeriods(historyChecker.shielding()::atTheShield)
            .filter(it -> !it.acknowledged());
    lanes.put("shield", runs(turnedAway, SHIELDED, "writes not let in"));
    return lanes;
  }

  private List<Mark> leases(String site) {
    List<Span> active =
        history
            .all(Lease.class)
            .filter(lease -> lease.site().equals(site) && lease.answer() == Lease.Answer.ACTIVE)
            .map(Lease::span)
            .sorted(Comparator.comparingLong(Span::end))
            .toList();
    return TimelineStrip.runs(
        active, LEASE_GAP_NANOS, SITES.get(site), "active answers for " + site);
  }

  private List<Mark> writes(String site, boolean synchronous) {
    Predicate<Write> here =
        write -> write.server().equals(site) && write.synchronous() == synchronous;
    List<Mark> marks = new ArrayList<>(outages(site));
    marks.addAll(
        runs(
            history.all(Write.class).filter(Write::acknowledged).filter(here),
            SITES.get(site),
            "acknowledged"));
    marks.addAll(runs(inOwnershipPeriods(historyChecker::lost).filter(here), LOST, "lost"));
    marks.addAll(
        runs(inOwnershipPeriods(historyChecker::late).filter(here), LATE, "taken by an old owner"));
    return marks;
  }

  private List<Mark> outages(String site) {
    List<Power> changes = history.all(Power.class).filter(it -> it.machine().equals(site)).toList();
    List<Mark> marks = new ArrayList<>();
    for (int i = 0; i < changes.size(); i++) {
      if (!changes.get(i).on()) {
        long end = i + 1 < changes.size() ? changes.get(i + 1).at() : OwnershipPeriods.NEVER;
        marks.add(new Mark(new Span(changes.get(i).at(), end), OFF, "", site + " is off"));
      }
    }
    return marks;
  }

  private Stream<Write> inOwnershipPeriods(Function<OwnershipPeriod, List<Write>> which) {
    return historyChecker.ownershipPeriods().all().stream()
        .flatMap(period -> which.apply(period).stream());
  }

  private static List<Mark> runs(Stream<Write> writes, String colour, String what) {
    List<Span> spans = writes.map(Write::span).sorted(Comparator.comparingLong(Span::end)).toList();
    return TimelineStrip.runs(spans, WRITE_GAP_NANOS, colour, what);
  }

  private Mark mark(OwnershipPeriod period) {
    String label = period.site() + ", generation " + period.generation();
    String basis =
        period.generation() == 1
            ? ""
            : ", " + period.grant().basis().name().toLowerCase(Locale.ROOT);
    Span span =
        new Span(
            period.grantedAfter(),
            historyChecker.ownershipPeriods().revokedBy(period.generation()));
    return new Mark(span, SITES.get(period.site()), label + basis, label + basis);
  }

  private static Mark mark(Fault fault) {
    String label = fault.machine() + ": " + fault.kind().label();
    return new Mark(
        fault.span(),
        FAULT,
        label,
        label + (fault.during().isEmpty() ? "" : ", during a " + fault.during()));
  }

  private static Mark mark(Command command) {
    String outcome =
        command.wasRefused()
            ? " (refused)"
            : command.answer().matches("(?s)(503|no).*") ? " (no reply)" : "";
    return new Mark(
        new Span(command.at(), command.at()),
        TimelineStrip.INK,
        command.text() + outcome,
        command.answer());
  }

  private static Mark mark(Violation violation) {
    return new Mark(
        new Span(violation.at(), violation.at()),
        BROKEN,
        violation.rule().name(),
        violation.detail());
  }
}
