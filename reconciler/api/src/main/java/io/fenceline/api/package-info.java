@NullMarked
package io.fenceline.api;

import org.jspecify.annotations.NullMarked;
