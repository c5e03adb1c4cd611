package io.fenceline.app.source;

import io.fenceline.app.source.yaml.Position;
import java.util.Optional;

/** Finds what a field refers to, and sees to the report if there is none. */
interface Library {
  Optional<Definition> find(Definition.Id id, Position at);

  default Optional<Policy> policy(Field name) {
    return named(Definition.Kind.POLICY, name).map(Policy.class::cast).filter(Policy::sound);
  }

  default Optional<Device> device(Field name) {
    return named(Definition.Kind.DEVICE, name).map(Device.class::cast).filter(Device::sound);
  }

  default Optional<Template> template(Field name) {
    return named(Definition.Kind.TEMPLATE, name).map(Template.class::cast).filter(Template::sound);
  }

  private Optional<Definition> named(Definition.Kind kind, Field name) {
    return name.text().flatMap(text -> find(new Definition.Id(kind, text), name.at()));
  }
}
