@NullMarked
package io.fenceline.plans.signature;

import org.jspecify.annotations.NullMarked;
