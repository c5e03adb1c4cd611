/**
 * What a node needs from the world. The simulator replaces these and nothing else. No method
 * blocks, and futures may complete on any thread.
 */
@NullMarked
package io.fenceline.engine.port;

import org.jspecify.annotations.NullMarked;
