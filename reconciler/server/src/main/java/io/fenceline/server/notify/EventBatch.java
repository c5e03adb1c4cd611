package io.fenceline.server.notify;

import io.fenceline.model.plan.NodeName;
import java.util.List;

/**
 * The events of one request, oldest first. A retry sends the same parcel.
 *
 * @param dropped how many events this receiver has missed since its last parcel
 */
record EventBatch(String id, NodeName node, long dropped, List<Notification> events) {}
