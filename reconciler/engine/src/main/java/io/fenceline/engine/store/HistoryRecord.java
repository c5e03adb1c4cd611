package io.fenceline.engine.store;

import io.fenceline.model.state.HistoryEntry;
import java.util.List;

/** The entries of one decision. */
public record HistoryRecord(List<HistoryEntry> entries) {}
