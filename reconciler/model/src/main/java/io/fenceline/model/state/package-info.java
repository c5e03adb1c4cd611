/**
 * What the store keeps about one plan. It holds no monotonic time: order is by {@link
 * io.fenceline.core.state.Tick}.
 */
@NullMarked
package io.fenceline.model.state;

import org.jspecify.annotations.NullMarked;
