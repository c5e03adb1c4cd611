package io.fenceline.app.source.yaml;

/** How much YAML there is once aliases and merge keys are expanded. A key counts as a value. */
public record Volume(long values, long characters) {
  public static final Volume NONE = new Volume(0, 0);

  public Volume plus(Volume other) {
    return new Volume(values + other.values, characters + other.characters);
  }

  public Volume times(int count) {
    return new Volume(values * count, characters * count);
  }

  public boolean exceeds(Volume limit) {
    return values > limit.values || characters > limit.characters;
  }
}
