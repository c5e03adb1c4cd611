@NullMarked
package io.fenceline.engine.nodequery;

import org.jspecify.annotations.NullMarked;
