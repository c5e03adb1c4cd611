/** What a node offers to its HTTP adapter. Any thread may call it. */
@NullMarked
package io.fenceline.engine.api;

import org.jspecify.annotations.NullMarked;
