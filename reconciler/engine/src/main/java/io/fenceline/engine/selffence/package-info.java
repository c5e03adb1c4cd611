@NullMarked
package io.fenceline.engine.selffence;

import org.jspecify.annotations.NullMarked;
