package io.fenceline.driver;

import java.time.Duration;

/**
 * What a dead-man switch does when it is not renewed.
 *
 * @param after its time-out
 * @param leavesOff false if it only reboots the host
 */
public record Expiry(Duration after, boolean leavesOff) {}
