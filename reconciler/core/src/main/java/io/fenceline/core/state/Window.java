package io.fenceline.core.state;

import io.fenceline.core.command.Origin;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** A mark that lasts for a time, or with a null length until it is lifted. */
public record Window(Origin origin, Tick start, @Nullable Duration length) {}
