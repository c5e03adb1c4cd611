/**
 * What the store records about one plan, starting at {@link io.fenceline.model.state.PlanState}.
 *
 * <p>Events are ordered by {@link io.fenceline.model.state.Tick}, never by a clock. These records
 * are stored as JSON, so changing a component changes the stored format: follow "Changing what is
 * stored" in docs/design/store.md.
 */
@NullMarked
package io.fenceline.model.state;

import org.jspecify.annotations.NullMarked;
