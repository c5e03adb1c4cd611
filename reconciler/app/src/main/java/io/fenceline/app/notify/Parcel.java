package io.fenceline.app.notify;

import io.fenceline.core.plan.NodeName;
import java.util.List;

/**
 * The events of one request, oldest first. A retry sends the same parcel.
 *
 * @param dropped how many events this receiver has missed since its last parcel
 */
record Parcel(String id, NodeName node, long dropped, List<Notice> events) {}
