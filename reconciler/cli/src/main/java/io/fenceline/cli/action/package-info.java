/** Talks to the API and words its answers for a terminal. It loads none of the server. */
@NullMarked
package io.fenceline.cli.action;

import org.jspecify.annotations.NullMarked;
