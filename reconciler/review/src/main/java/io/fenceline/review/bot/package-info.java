/**
 * The leader's background jobs on a forge: it reviews open pull requests, and sets a status on the
 * branch's head that says how far the commit has been applied.
 */
@NullMarked
package io.fenceline.review.bot;

import org.jspecify.annotations.NullMarked;
