package io.fenceline.model.plan;

import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * What a drill's figures are judged against. Either may be null, for no objective.
 *
 * @param rto the longest acceptable recovery time
 * @param rpo the longest acceptable data lag
 */
public record Objectives(@Nullable Duration rto, @Nullable Duration rpo) {
  public static final Objectives NONE = new Objectives(null, null);
}
