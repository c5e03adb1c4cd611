/** YAML 1.2 as a bounded tree that remembers where each value was written. */
@NullMarked
package io.fenceline.app.source.yaml;

import org.jspecify.annotations.NullMarked;
