package io.fenceline.plans.yaml;

/** How much YAML there is once aliases and merge keys are expanded. A key counts as a value. */
public record YamlSize(long values, long characters) {
  public static final YamlSize NONE = new YamlSize(0, 0);

  public YamlSize plus(YamlSize other) {
    return new YamlSize(values + other.values, characters + other.characters);
  }

  public YamlSize times(int count) {
    return new YamlSize(values * count, characters * count);
  }

  public boolean exceeds(YamlSize limit) {
    return values > limit.values || characters > limit.characters;
  }
}
