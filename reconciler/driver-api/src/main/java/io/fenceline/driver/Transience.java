package io.fenceline.driver;

/**
 * Why a fence would not outlast a power cycle, even if it succeeded. Each part is one line for an
 * operator, with no secret in it.
 *
 * @param mend what the operator can do about it
 */
public record Transience(String cause, String mend) {}
