package io.fenceline.core.state;

import io.fenceline.core.command.OperationId;

/** The fresh readings that a request is waiting for before it is answered. */
public record Inquiry(OperationId request, Tick began) {}
