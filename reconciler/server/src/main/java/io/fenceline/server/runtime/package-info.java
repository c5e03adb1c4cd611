/** What a node runs on outside the simulator: real threads and clocks. */
@NullMarked
package io.fenceline.server.runtime;

import org.jspecify.annotations.NullMarked;
