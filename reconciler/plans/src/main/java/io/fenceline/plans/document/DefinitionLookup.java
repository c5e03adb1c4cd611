package io.fenceline.plans.document;

import io.fenceline.plans.schema.YamlField;
import io.fenceline.plans.yaml.SourcePosition;
import java.util.Optional;

/**
 * Resolves references to definitions. One that does not exist or is invalid is empty here, and is
 * reported elsewhere.
 */
interface DefinitionLookup {
  Optional<Definition> find(Definition.Id id, SourcePosition at);

  default Optional<PolicyDefinition> policy(YamlField name) {
    return named(Definition.Kind.POLICY, name)
        .map(PolicyDefinition.class::cast)
        .filter(PolicyDefinition::valid);
  }

  default Optional<DeviceDefinition> device(YamlField name) {
    return named(Definition.Kind.DEVICE, name)
        .map(DeviceDefinition.class::cast)
        .filter(DeviceDefinition::valid);
  }

  default Optional<TemplateDefinition> template(YamlField name) {
    return named(Definition.Kind.TEMPLATE, name)
        .map(TemplateDefinition.class::cast)
        .filter(TemplateDefinition::valid);
  }

  private Optional<Definition> named(Definition.Kind kind, YamlField name) {
    return name.text().flatMap(text -> find(new Definition.Id(kind, text), name.at()));
  }
}
