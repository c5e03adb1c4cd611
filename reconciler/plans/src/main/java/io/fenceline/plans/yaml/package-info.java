/** YAML 1.2 as a bounded tree that remembers where each value was written. */
@NullMarked
package io.fenceline.plans.yaml;

import org.jspecify.annotations.NullMarked;
