package io.fenceline.driver;

/** The target at the owner's site that a standby follows. It has the same driver. */
public record Upstream(String site, Settings settings) {}
