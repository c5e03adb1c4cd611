package io.fenceline.app.source;

import io.fenceline.app.source.yaml.Volume;

/** How much a repository may hold. The schemas and the YAML parser state the other limits. */
final class Limits {
  static final int FILES = 20_000;
  static final int ENTRIES = 100_000;
  static final int FOLDER_DEPTH = 64;
  static final int FILE_BYTES = 4 << 20;
  static final int TOTAL_BYTES = 64 << 20;
  static final int DOCUMENTS = 20_000;

  /** A repository with aliases and references expanded. At most this much fits a heap of 256 MB. */
  static final Volume VOLUME = new Volume(3_000_000, 16_000_000);

  /** What a target takes in memory beyond what is written of it. */
  static final Volume TARGET = new Volume(5, 0);

  static final int TARGETS_PER_PLAN = 48;
  static final int PLANS_PER_DEVICE = 100;

  /** With the counts of sites and targets, keeps a plan's changes within one store transaction. */
  static final int PLAN_BYTES = 64 << 10;

  static final int PROBLEMS = 500;

  private Limits() {}
}
