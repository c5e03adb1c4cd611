/**
 * One node: the mirror of the store, the leader's duties and the site's, wired over ports. Nothing
 * here blocks.
 */
@NullMarked
package io.fenceline.engine;

import org.jspecify.annotations.NullMarked;
