package io.fenceline.engine.records;

/**
 * The process that holds a node's name.
 *
 * @param journal the id of its data directory
 * @param incarnation new at each start
 */
public record Member(String journal, String incarnation) {}
