package io.fenceline.model.state;

import io.fenceline.model.command.Origin;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * A pause of a plan, or a {@code prepare} mark on a site.
 *
 * @param length how long it lasts; null if it lasts until someone ends it
 */
public record TimedMark(Origin origin, Tick start, @Nullable Duration length) {}
