package io.fenceline.model.state;

import io.fenceline.model.command.OperationId;

/** The fresh readings that a request is waiting for before it is answered. */
public record PendingPreflight(OperationId request, Tick began) {}
