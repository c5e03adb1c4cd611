@NullMarked
package io.fenceline.core.sharedpower;

import org.jspecify.annotations.NullMarked;
