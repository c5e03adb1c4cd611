/** The keys and the JSON form of what is stored. */
@NullMarked
package io.fenceline.engine.store;

import org.jspecify.annotations.NullMarked;
