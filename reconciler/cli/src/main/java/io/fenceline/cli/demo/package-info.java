/**
 * {@code fenceline demo}: it runs a real node on two stand-in sites, takes them through a move and
 * a blackout, and then checks in the databases' own logs that only one site wrote at a time.
 */
@NullMarked
package io.fenceline.cli.demo;

import org.jspecify.annotations.NullMarked;
