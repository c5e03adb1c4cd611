@NullMarked
package io.fenceline.plans.files;

import org.jspecify.annotations.NullMarked;
