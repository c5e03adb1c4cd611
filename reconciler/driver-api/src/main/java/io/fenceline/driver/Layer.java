package io.fenceline.driver;

/** What a fence cuts, in the order of unfencing. */
public enum Layer {
  POWER,
  STORAGE,
  NETWORK,
  WORKLOAD
}
