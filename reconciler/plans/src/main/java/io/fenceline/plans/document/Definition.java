package io.fenceline.plans.document;

import io.fenceline.plans.yaml.SourcePosition;
import java.util.Optional;
import java.util.stream.Stream;

/** A named document that plans refer to. */
public sealed interface Definition permits PolicyDefinition, DeviceDefinition, TemplateDefinition {
  /** Each kind has names of its own. */
  enum Kind {
    POLICY("ShieldPolicy", "policy"),
    DEVICE("Device", "Device"),
    TEMPLATE("PlanTemplate", "template");

    private final String yamlName;
    private final String noun;

    Kind(String yamlName, String noun) {
      this.yamlName = yamlName;
      this.noun = noun;
    }

    public static Optional<Kind> of(String written) {
      return Stream.of(values()).filter(kind -> kind.yamlName.equals(written)).findFirst();
    }

    public String yamlName() {
      return yamlName;
    }

    public String noun() {
      return noun;
    }
  }

  /** Identifies a definition within the repository. */
  record Id(Kind kind, String name) {}

  Id id();

  /** The position of its name. */
  SourcePosition at();
}
