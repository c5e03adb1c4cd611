/** The keys and the JSON form of what is stored. */
@NullMarked
package io.fenceline.engine.records;

import org.jspecify.annotations.NullMarked;
