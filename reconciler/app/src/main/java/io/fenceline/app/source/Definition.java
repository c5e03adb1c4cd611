package io.fenceline.app.source;

import io.fenceline.app.source.yaml.Position;
import java.util.Optional;
import java.util.stream.Stream;

/** A named document that plans refer to. */
sealed interface Definition permits Policy, Device, Template {
  /** Each kind has names of its own. */
  enum Kind {
    POLICY("ShieldPolicy", "policy"),
    DEVICE("Device", "Device"),
    TEMPLATE("PlanTemplate", "template");

    private final String written;
    private final String noun;

    Kind(String written, String noun) {
      this.written = written;
      this.noun = noun;
    }

    static Optional<Kind> of(String written) {
      return Stream.of(values()).filter(kind -> kind.written.equals(written)).findFirst();
    }

    String written() {
      return written;
    }

    String noun() {
      return noun;
    }
  }

  /** What a reference asks for. */
  record Id(Kind kind, String name) {}

  Id id();

  /** Where its name stands. */
  Position at();
}
