/** What all parts of a node use: its event loops, their timers, and the identity of the process. */
@NullMarked
package io.fenceline.engine.support;

import org.jspecify.annotations.NullMarked;
