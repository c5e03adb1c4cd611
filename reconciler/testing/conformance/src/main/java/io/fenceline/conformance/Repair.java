package io.fenceline.conformance;

/** Ends a {@link Fault}, and returns once the device works again. */
@FunctionalInterface
public interface Repair {
  void run() throws Exception;
}
