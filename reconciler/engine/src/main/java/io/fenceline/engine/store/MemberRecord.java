package io.fenceline.engine.store;

/**
 * Names the process that runs under a node's name, so that a second process cannot use the same
 * name.
 *
 * @param journal the id in the journal of its data directory
 * @param incarnation a random id that is new at each start
 */
public record MemberRecord(String journal, String incarnation) {}
