package io.fenceline.engine.store;

import io.fenceline.model.state.HistoryEntry;
import java.util.List;

/** The history entries that one decision added to a plan. */
public record HistoryRecord(List<HistoryEntry> entries) {}
