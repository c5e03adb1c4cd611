package io.fenceline.drivers.postgres;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A server's whole past: its cluster, and the stretch of WAL that it took from each timeline. */
record WalHistory(String systemId, List<TimelineSpan> spans) {
  record TimelineSpan(long timeline, Lsn begin, Lsn end) {
    /** Two servers promoted apart can use one number for different timelines. */
    boolean startsLike(TimelineSpan other) {
      return timeline == other.timeline && begin.equals(other.begin);
    }
  }

  /** Joins a timeline history file to the current timeline and position. */
  static WalHistory of(String systemId, String file, long timeline, Lsn end) {
    List<TimelineSpan> spans = new ArrayList<>();
    Lsn begin = Lsn.START;
    for (Matcher line = Pattern.compile("(?m)^\\s*(\\d{1,10})\\s+(\\S+)").matcher(file);
        line.find(); ) {
      Lsn switched = Lsn.parse(line.group(2));
      spans.add(new TimelineSpan(Long.parseLong(line.group(1)), begin, switched));
      begin = switched;
    }
    spans.add(new TimelineSpan(timeline, begin, end));
    return new WalHistory(systemId, spans).upTo(end);
  }

  /** The history as it was, or will be without a change of timeline, at a position. */
  WalHistory upTo(Lsn end) {
    List<TimelineSpan> kept = new ArrayList<>(spans);
    while (kept.size() > 1 && !end.isPast(kept.get(kept.size() - 1).begin())) {
      kept.remove(kept.size() - 1);
    }
    TimelineSpan last = kept.remove(kept.size() - 1);
    kept.add(new TimelineSpan(last.timeline(), last.begin(), end));
    return new WalHistory(systemId, List.copyOf(kept));
  }

  /** The file that holds a position. A timeline's first file repeats the WAL before the switch. */
  String walFile(Lsn position, long segmentBytes) {
    long timeline =
        spans.stream()
            .filter(span -> span.begin().bytes() / segmentBytes <= position.bytes() / segmentBytes)
            .mapToLong(TimelineSpan::timeline)
            .max()
            .orElse(1);
    return String.format("%08X%s", timeline, position.segmentName(segmentBytes));
  }

  TimelineSpan last() {
    return spans.get(spans.size() - 1);
  }

  Lsn end() {
    return last().end();
  }

  long timeline() {
    return last().timeline();
  }

  Optional<TimelineSpan> find(TimelineSpan like) {
    return spans.stream().filter(like::startsLike).findAny();
  }

  /** The stretches that both seem to have, oldest first, each cut to where the shorter ends. */
  List<TimelineSpan> sharedWith(WalHistory other) {
    List<TimelineSpan> shared = new ArrayList<>();
    for (int i = 0; i < Math.min(spans.size(), other.spans.size()); i++) {
      TimelineSpan mine = spans.get(i);
      TimelineSpan theirs = other.spans.get(i);
      if (!mine.startsLike(theirs)) {
        break;
      }
      shared.add(mine.end().isPast(theirs.end()) ? theirs : mine);
    }
    return shared;
  }
}
