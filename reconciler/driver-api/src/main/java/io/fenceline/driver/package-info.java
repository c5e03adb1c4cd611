/**
 * What a driver implements. Methods block and are given a deadline; queues, read-back and retries
 * belong to the engine.
 */
@NullMarked
package io.fenceline.driver;

import org.jspecify.annotations.NullMarked;
