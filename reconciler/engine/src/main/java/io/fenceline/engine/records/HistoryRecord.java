package io.fenceline.engine.records;

import io.fenceline.core.state.HistoryEntry;
import java.util.List;

/** The entries of one decision. */
public record HistoryRecord(List<HistoryEntry> entries) {}
