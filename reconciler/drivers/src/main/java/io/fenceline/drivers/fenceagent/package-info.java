/**
 * The driver that runs a ClusterLabs fence agent. Several agents report "off" when they cannot find
 * the plug or do not know its state, so much of this package refuses such agents and options, or
 * confirms an "off" with a second question.
 */
@NullMarked
package io.fenceline.drivers.fenceagent;

import org.jspecify.annotations.NullMarked;
