package io.fenceline.engine.port;

import io.fenceline.core.plan.Plan;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** The repository of plans. */
public interface PlanSource extends AutoCloseable {
  /** Reads the head of the branch. The future never fails, and completes within a bounded time. */
  CompletableFuture<Fetched> fetch(Query query);

  @Override
  void close();

  /**
   * What the store already has.
   *
   * @param accepted the accepted commit, if any
   * @param stored the plans in force; those that the head lacks keep their devices
   */
  record Query(@Nullable String accepted, List<Plan> stored) {}

  /** What the head holds. No text in it has a secret. */
  sealed interface Fetched {}

  /** The head is the accepted commit. */
  record Unchanged() implements Fetched {}

  /**
   * Every document of the head is valid.
   *
   * @param descends whether the accepted commit is an ancestor of it, or there is none
   */
  record Valid(String commit, boolean descends, List<Plan> plans) implements Fetched {}

  /** The head is refused; each error starts {@code FILE:LINE:COLUMN}. */
  record Invalid(String commit, List<String> errors) implements Fetched {}

  /** The repository or the branch could not be read, which is not the same as empty. */
  record Unreachable(String cause) implements Fetched {}
}
