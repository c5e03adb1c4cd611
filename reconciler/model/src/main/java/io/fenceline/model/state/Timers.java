package io.fenceline.model.state;

import java.lang.reflect.Method;
import java.lang.reflect.ParameterizedType;
import java.lang.reflect.RecordComponent;
import java.lang.reflect.Type;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Finds every tick in a plan's state, so that a node can note when it first saw each one.
 *
 * <p>A rule starts a timer by storing the current tick in the state, and later asks how old that
 * tick is. The ticks are found from the records' declared types. A new field of type {@link Tick}
 * is therefore a working timer at once, with no list that someone could forget to extend.
 */
public final class Timers {
  /** For each record type, the accessors of those components that can contain a tick. */
  private static final ClassValue<List<Method>> ACCESSORS =
      new ClassValue<>() {
        @Override
        protected List<Method> computeValue(Class<?> record) {
          return Stream.of(record.getRecordComponents())
              .filter(component -> canContainTick(component.getGenericType(), new HashSet<>()))
              .map(RecordComponent::getAccessor)
              .toList();
        }
      };

  private Timers() {}

  public static Set<Tick> of(PlanState state) {
    Set<Tick> ticks = new HashSet<>();
    collect(state, ticks);
    return ticks;
  }

  private static void collect(@Nullable Object value, Set<Tick> ticks) {
    if (value instanceof Tick tick) {
      ticks.add(tick);
    } else if (value instanceof Map<?, ?> map) {
      map.values().forEach(item -> collect(item, ticks));
    } else if (value instanceof Collection<?> items) {
      items.forEach(item -> collect(item, ticks));
    } else if (value instanceof Record) {
      for (Method accessor : ACCESSORS.get(value.getClass())) {
        try {
          collect(accessor.invoke(value), ticks);
        } catch (ReflectiveOperationException e) {
          throw new IllegalStateException("a record in a plan's state must be public", e);
        }
      }
    }
  }

  private static boolean canContainTick(Type type, Set<Type> visited) {
    Stream<? extends Type> parts = Stream.empty();
    if (type instanceof ParameterizedType generic) {
      parts = Stream.of(generic.getActualTypeArguments());
    } else if (type instanceof Class<?> plain && plain.isRecord()) {
      parts = Stream.of(plain.getRecordComponents()).map(RecordComponent::getGenericType);
    } else if (type instanceof Class<?> plain && plain.isSealed()) {
      parts = Stream.of(plain.getPermittedSubclasses());
    }
    return type.equals(Tick.class)
        || (visited.add(type) && parts.anyMatch(part -> canContainTick(part, visited)));
  }
}
