/** What {@code bin/bench} measures. No test here looks at a clock. */
@NullMarked
package io.fenceline.lab.bench;

import org.jspecify.annotations.NullMarked;
