package io.fenceline.model.command;

/** A command with its author. */
public record Request(Origin origin, Command command) {}
