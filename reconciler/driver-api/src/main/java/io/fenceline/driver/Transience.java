package io.fenceline.driver;

/**
 * Why a fence would not outlast a power cycle, however well it went. Both parts are one line for an
 * operator, with no secret in it.
 */
public record Transience(String cause, String mend) {}
