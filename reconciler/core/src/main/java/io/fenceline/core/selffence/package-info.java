/** What a node does by itself, with no call from the leader. */
@NullMarked
package io.fenceline.core.selffence;

import org.jspecify.annotations.NullMarked;
