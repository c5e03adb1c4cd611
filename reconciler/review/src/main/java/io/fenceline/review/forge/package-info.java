/**
 * GitHub, GitLab and Gitea behind one blocking interface: pull requests, one comment that is kept
 * current, commit statuses, and the proof that comes with a webhook.
 */
@NullMarked
package io.fenceline.review.forge;

import org.jspecify.annotations.NullMarked;
