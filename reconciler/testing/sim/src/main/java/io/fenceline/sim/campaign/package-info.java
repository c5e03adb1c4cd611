/**
 * Runs seeds. {@code SeedRun} takes one from adoption through random faults back to health, and
 * {@code Campaign} runs many and counts what they reached.
 */
@NullMarked
package io.fenceline.sim.campaign;

import org.jspecify.annotations.NullMarked;
