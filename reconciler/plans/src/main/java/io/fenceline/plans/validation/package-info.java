@NullMarked
package io.fenceline.plans.validation;

import org.jspecify.annotations.NullMarked;
