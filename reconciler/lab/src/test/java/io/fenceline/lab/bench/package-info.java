/** What {@code bin/bench} measures. Nothing here runs as a test. */
@NullMarked
package io.fenceline.lab.bench;

import org.jspecify.annotations.NullMarked;
