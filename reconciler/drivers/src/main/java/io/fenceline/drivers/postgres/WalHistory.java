package io.fenceline.drivers.postgres;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * A server's timeline history: the span of WAL that it has from each timeline, oldest first.
 *
 * @param systemId PostgreSQL's system identifier, which all servers of one cluster share
 */
record WalHistory(String systemId, List<TimelineSpan> spans) {
  record TimelineSpan(long timeline, Lsn begin, Lsn end) {
    /**
     * Compares the start too, since servers that were promoted separately can use one number for
     * different timelines.
     */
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

  /** This history cut back to a position, or extended to it on the last timeline. */
  WalHistory upTo(Lsn end) {
    List<TimelineSpan> kept = new ArrayList<>(spans);
    while (kept.size() > 1 && !end.isPast(kept.get(kept.size() - 1).begin())) {
      kept.remove(kept.size() - 1);
    }
    TimelineSpan last = kept.remove(kept.size() - 1);
    kept.add(new TimelineSpan(last.timeline(), last.begin(), end));
    return new WalHistory(systemId, List.copyOf(kept));
  }

  /**
   * The name of the WAL file that holds a position. A new timeline's first file also has the WAL
   * from before the switch, so the highest timeline is used.
   */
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

  /**
   * The spans that both histories have, going by timeline numbers and positions alone. Each is cut
   * to the shorter of the two.
   */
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
