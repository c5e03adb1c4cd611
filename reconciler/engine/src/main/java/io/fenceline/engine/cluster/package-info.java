/** How a node takes its name, shows that it is alive, and comes to lead. */
@NullMarked
package io.fenceline.engine.cluster;

import org.jspecify.annotations.NullMarked;
