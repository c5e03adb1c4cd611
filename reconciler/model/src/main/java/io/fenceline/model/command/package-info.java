/** What operators ask of a plan, and what they are told. */
@NullMarked
package io.fenceline.model.command;

import org.jspecify.annotations.NullMarked;
