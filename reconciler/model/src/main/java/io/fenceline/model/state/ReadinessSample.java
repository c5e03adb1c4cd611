package io.fenceline.model.state;

import io.fenceline.driver.Readiness;

/** A reading of readiness, with the ticks at which it began and was recorded. */
public record ReadinessSample(Readiness readiness, Tick began, Tick recorded) {}
