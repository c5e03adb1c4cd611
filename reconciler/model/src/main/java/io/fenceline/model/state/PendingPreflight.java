package io.fenceline.model.state;

import io.fenceline.model.command.OperationId;

/**
 * A request that is waiting for fresh readings before it is answered.
 *
 * @param began readings must begin at or after this tick
 */
public record PendingPreflight(OperationId request, Tick began) {}
