package io.fenceline.model.plan;

import java.time.Duration;

/**
 * Whether an owner fences itself when it loses the store.
 *
 * @param after how long the owner keeps running while its node's heartbeats do not reach the store
 * @param backsFailover whether a failover may wait for that in place of proof
 */
public record SelfFence(boolean enabled, Duration after, boolean backsFailover) {
  public static final SelfFence OFF = new SelfFence(false, Duration.ofSeconds(60), false);
}
