/** The demo: a real node, two stand-in sites, one story and a verdict on it. */
@NullMarked
package io.fenceline.cli.demo;

import org.jspecify.annotations.NullMarked;
