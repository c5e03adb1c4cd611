package io.fenceline.model.state;

import io.fenceline.driver.Reading;
import io.soabase.recordbuilder.core.RecordBuilder;
import org.jspecify.annotations.Nullable;

/**
 * A target's newest reading, and when it was taken.
 *
 * @param began the newest tick that the reading node had seen when the read started
 * @param recorded the tick at which the reading was stored in the plan's state
 * @param since the tick from which the target has read this same state
 * @param outdated whether the routine check should read the target again at once
 */
@RecordBuilder
public record Evidence(Reading reading, Tick began, Tick recorded, Tick since, boolean outdated)
    implements EvidenceBuilder.With {
  /** The evidence after a new reading. */
  public static Evidence afterReading(
      @Nullable Evidence previous, Reading reading, Tick began, Tick now) {
    Tick since =
        previous != null
                && previous.reading.state() == reading.state()
                && previous.reading.isMisconfigured() == reading.isMisconfigured()
            ? previous.since
            : now;
    return new Evidence(reading, began, now, since, false);
  }
}
