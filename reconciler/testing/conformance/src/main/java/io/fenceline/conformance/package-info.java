/**
 * The tests that every driver must pass. Extend {@link io.fenceline.conformance.DriverConformance}.
 */
@NullMarked
package io.fenceline.conformance;

import org.jspecify.annotations.NullMarked;
