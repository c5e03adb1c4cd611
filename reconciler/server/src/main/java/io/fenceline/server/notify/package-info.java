/**
 * Sends changes of state to webhooks and Slack, on threads that nothing else waits for.
 *
 * <p>{@code Notifier} takes events from the node and from {@code ChangeDetector}, and offers them
 * to one {@code DeliveryQueue} for each receiver. That passes an {@code EventBatch} at a time to
 * {@code WebhookSender}. The queues are in memory, so a node that stops loses what it has not sent.
 */
@NullMarked
package io.fenceline.server.notify;

import org.jspecify.annotations.NullMarked;
