package io.fenceline.engine.store;

/**
 * The process that holds a node's name.
 *
 * @param journal the id of its data directory
 * @param incarnation new at each start
 */
public record MemberRecord(String journal, String incarnation) {}
