/** Loads drivers from the jars in a directory, each apart from the product and from the others. */
@NullMarked
package io.fenceline.server.plugins;

import org.jspecify.annotations.NullMarked;
