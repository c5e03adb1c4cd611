package io.fenceline.model.plan;

import io.fenceline.driver.Layer;
import java.util.List;

/** Required fence targets that prove a fence together. */
public record Level(int number, List<Target> targets) {
  public boolean has(Layer layer) {
    return targets.stream().anyMatch(target -> target.layer() == layer);
  }
}
