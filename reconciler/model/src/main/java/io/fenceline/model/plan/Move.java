package io.fenceline.model.plan;

/**
 * A planned failover, asked for by commit. The same move is started or refused only once.
 *
 * @param attempt 1 unless the author raises it, to ask again for a move that was refused
 */
public record Move(SiteName to, Generation fromGeneration, int attempt) {}
