@NullMarked
package io.fenceline.plans.document;

import org.jspecify.annotations.NullMarked;
