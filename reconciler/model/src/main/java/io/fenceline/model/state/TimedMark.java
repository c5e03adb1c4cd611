package io.fenceline.model.state;

import io.fenceline.model.command.Origin;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** A mark that lasts for a time, or with a null length until it is lifted. */
public record TimedMark(Origin origin, Tick start, @Nullable Duration length) {}
