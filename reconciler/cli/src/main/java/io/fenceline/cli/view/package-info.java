/** Turns the API's responses into the text that the commands print. */
@NullMarked
package io.fenceline.cli.view;

import org.jspecify.annotations.NullMarked;
