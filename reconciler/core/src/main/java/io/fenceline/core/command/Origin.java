package io.fenceline.core.command;

/** Who asked for something, and why. The reason may be empty. */
public record Origin(OperationId id, String who, String why) {}
