/** Plays the transcripts in {@code src/test/scenarios}, with no random delays or message loss. */
@NullMarked
package io.fenceline.sim.scenario;

import org.jspecify.annotations.NullMarked;
