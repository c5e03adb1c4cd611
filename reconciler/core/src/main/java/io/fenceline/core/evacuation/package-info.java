/** Which plans an evacuation moves, in what order, and whose turn it is. */
@NullMarked
package io.fenceline.core.evacuation;

import org.jspecify.annotations.NullMarked;
