package io.fenceline.lab.faults;

import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** All that was recorded in a run, in no particular order. */
final class History {
  private final Map<Class<?>, List<Event>> byType;

  History(List<Event> events) {
    byType = events.stream().collect(Collectors.groupingBy(Event::getClass));
  }

  <T extends Event> Stream<T> all(Class<T> type) {
    return byType.getOrDefault(type, List.of()).stream().map(type::cast);
  }
}
