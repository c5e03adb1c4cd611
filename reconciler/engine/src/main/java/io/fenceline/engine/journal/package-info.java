@NullMarked
package io.fenceline.engine.journal;

import org.jspecify.annotations.NullMarked;
