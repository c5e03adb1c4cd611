package io.fenceline.plans.files;

import io.fenceline.plans.yaml.YamlSize;

/** How much a repository may hold. The schemas and the YAML parser state the other limits. */
public final class RepositoryLimits {
  public static final int MAX_FILES = 20_000;
  static final int MAX_TREE_ENTRIES = 100_000;
  static final int MAX_FOLDER_DEPTH = 64;
  public static final int MAX_FILE_BYTES = 4 << 20;
  static final int MAX_TOTAL_BYTES = 64 << 20;
  public static final int MAX_DOCUMENTS = 20_000;

  /** A repository with aliases and references expanded. At most this much fits a heap of 256 MB. */
  public static final YamlSize MAX_EXPANDED_SIZE = new YamlSize(3_000_000, 16_000_000);

  /** What a target takes in memory on top of its YAML. */
  public static final YamlSize TARGET_OVERHEAD = new YamlSize(5, 0);

  public static final int MAX_TARGETS_PER_PLAN = 48;
  public static final int MAX_PLANS_PER_DEVICE = 100;

  /**
   * Together with the limits on sites and targets, this keeps any one decision about a plan small
   * enough for one store transaction.
   */
  public static final int MAX_PLAN_BYTES = 64 << 10;

  public static final int MAX_PROBLEMS = 500;

  private RepositoryLimits() {}
}
