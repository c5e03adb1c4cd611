/** What a node runs on outside the simulator: real threads and clocks. */
@NullMarked
package io.fenceline.app.runtime;

import org.jspecify.annotations.NullMarked;
