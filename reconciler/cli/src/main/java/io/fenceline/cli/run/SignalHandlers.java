package io.fenceline.cli.run;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandleProxies;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.util.List;
import java.util.function.Consumer;

/** Catches signals for the rest of this process's life. */
final class SignalHandlers {
  /** The JVM keeps QUIT and USR2 for itself. */
  private static final List<String> CAUGHT = List.of("TERM", "INT", "HUP", "USR1", "WINCH");

  private SignalHandlers() {}

  /** By reflection, because javac's warning about {@code sun.misc.Signal} cannot be suppressed. */
  static void install(Consumer<String> receiver) {
    try {
      Class<?> signal = Class.forName("sun.misc.Signal");
      Class<?> handler = Class.forName("sun.misc.SignalHandler");
      MethodHandle accept =
          MethodHandles.publicLookup()
              .findVirtual(
                  Consumer.class, "accept", MethodType.methodType(void.class, Object.class));
      for (String name : CAUGHT) {
        Consumer<Object> named = caught -> receiver.accept(name);
        signal
            .getMethod("handle", signal, handler)
            .invoke(
                null,
                signal.getConstructor(String.class).newInstance(name),
                MethodHandleProxies.asInterfaceInstance(handler, accept.bindTo(named)));
      }
    } catch (ReflectiveOperationException e) {
      throw new IllegalStateException("this JVM cannot catch signals", e);
    }
  }
}
