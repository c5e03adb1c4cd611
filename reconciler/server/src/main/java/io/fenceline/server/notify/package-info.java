/** Tells webhooks and Slack of changes of state, on threads that nothing else waits for. */
@NullMarked
package io.fenceline.server.notify;

import org.jspecify.annotations.NullMarked;
