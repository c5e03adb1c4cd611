@NullMarked
package io.fenceline.plans.schema;

import org.jspecify.annotations.NullMarked;
