package io.fenceline.drivers.postgres;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A server's whole past: its cluster, and the stretch of WAL that it took from each timeline. */
record History(String cluster, List<Stretch> stretches) {
  record Stretch(long timeline, Lsn begin, Lsn end) {
    /** Two servers promoted apart can use one number for different timelines. */
    boolean startsLike(Stretch other) {
      return timeline == other.timeline && begin.equals(other.begin);
    }
  }

  /** Joins a timeline history file to the current timeline and position. */
  static History of(String cluster, String file, long timeline, Lsn end) {
    List<Stretch> stretches = new ArrayList<>();
    Lsn begin = Lsn.START;
    for (Matcher line = Pattern.compile("(?m)^\\s*(\\d{1,10})\\s+(\\S+)").matcher(file);
        line.find(); ) {
      Lsn switched = Lsn.parse(line.group(2));
      stretches.add(new Stretch(Long.parseLong(line.group(1)), begin, switched));
      begin = switched;
    }
    stretches.add(new Stretch(timeline, begin, end));
    return new History(cluster, stretches).upTo(end);
  }

  /** The history as it was, or will be without a change of timeline, at a position. */
  History upTo(Lsn end) {
    List<Stretch> kept = new ArrayList<>(stretches);
    while (kept.size() > 1 && !end.isPast(kept.get(kept.size() - 1).begin())) {
      kept.remove(kept.size() - 1);
    }
    Stretch last = kept.remove(kept.size() - 1);
    kept.add(new Stretch(last.timeline(), last.begin(), end));
    return new History(cluster, List.copyOf(kept));
  }

  /** The file that holds a position. A timeline's first file repeats the WAL before the switch. */
  String walFile(Lsn position, long segmentBytes) {
    long timeline =
        stretches.stream()
            .filter(
                stretch ->
                    stretch.begin().bytes() / segmentBytes <= position.bytes() / segmentBytes)
            .mapToLong(Stretch::timeline)
            .max()
            .orElse(1);
    return String.format("%08X%s", timeline, position.segment(segmentBytes));
  }

  Stretch last() {
    return stretches.get(stretches.size() - 1);
  }

  Lsn end() {
    return last().end();
  }

  long timeline() {
    return last().timeline();
  }

  Optional<Stretch> find(Stretch like) {
    return stretches.stream().filter(like::startsLike).findAny();
  }

  /** The stretches that both seem to have, oldest first, each cut to where the shorter ends. */
  List<Stretch> sharedWith(History other) {
    List<Stretch> shared = new ArrayList<>();
    for (int i = 0; i < Math.min(stretches.size(), other.stretches.size()); i++) {
      Stretch mine = stretches.get(i);
      Stretch theirs = other.stretches.get(i);
      if (!mine.startsLike(theirs)) {
        break;
      }
      shared.add(mine.end().isPast(theirs.end()) ? theirs : mine);
    }
    return shared;
  }
}
