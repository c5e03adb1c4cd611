/** What the leader tells a forge: dry runs on pull requests, and how far a commit has got. */
@NullMarked
package io.fenceline.review.bot;

import org.jspecify.annotations.NullMarked;
