package io.fenceline.engine.records;

import io.fenceline.core.calls.CallRecord;
import io.fenceline.core.command.Reply;
import io.fenceline.core.evacuation.Evacuation;
import io.fenceline.core.evacuation.Evacuee;
import io.fenceline.core.evacuation.Manifest;
import io.fenceline.core.plan.Plan;
import io.fenceline.core.site.Charge;
import io.fenceline.core.state.Arming;
import io.fenceline.core.state.PlanState;
import io.fenceline.engine.site.JournalledGates;
import java.util.List;

/** A kind of record: how its keys start, what it is read as, and the first format that has it. */
record Kind(String prefix, Class<?> type, int since) {
  Kind(String prefix, Class<?> type) {
    this(prefix, type, Codec.OLDEST_FORMAT);
  }

  static final List<Kind> ALL =
      List.of(
          new Kind(Keys.STORE, StoreRecord.class),
          new Kind(Keys.LEADER, Leadership.class),
          new Kind(Keys.SOURCE, SourceRecord.class),
          new Kind(Keys.PROMPT, Prompt.class),
          new Kind(Keys.PLANS, PlanState.class),
          new Kind(Keys.CALLS, CallRecord.class),
          new Kind(Keys.ARMED, Arming.class),
          new Kind(Keys.REQUESTS, QueuedRequest.class),
          new Kind(Keys.REPLIES, Reply.class),
          new Kind(Keys.SURVEYS, Survey.class),
          new Kind(Keys.SURVEY_RESULTS, Survey.Result.class),
          new Kind(Keys.EXAMS, Exam.class),
          new Kind(Keys.EXAM_RESULTS, Exam.Result.class),
          new Kind(Keys.DEVICES, Firing.class),
          new Kind(Keys.DEVICES, Firing.Veto.class),
          new Kind(Keys.EVACUATIONS, Evacuation.class),
          new Kind(Keys.MANIFESTS, Manifest.class),
          new Kind(Keys.EVACUEES, Evacuee.class),
          new Kind(Keys.REPORTS, Report.class),
          new Kind(Keys.BLOBS, Plan.class),
          new Kind(Keys.BLOBS, SourceRecord.Page.class),
          new Kind("members/", Member.class),
          new Kind("restored/", Restored.class),
          new Kind("history/", HistoryRecord.class),
          new Kind("journal:id", ofJournal("Id")),
          new Kind("journal:plans/", ofJournal("Note")),
          new Kind("journal:charges/", Charge.class),
          new Kind("journal:gates/", JournalledGates.class, 2));

  /** Only what points to a blob says what it is, so a page is told by its one field. */
  boolean has(String key, String value) {
    boolean page = key.startsWith(Keys.BLOBS) && value.contains("\"value\":{\"plans\":");
    return key.startsWith(prefix)
        && page == (type == SourceRecord.Page.class)
        && (key.startsWith(Keys.DEVICES) && key.endsWith(Keys.VETO)) == (type == Firing.Veto.class);
  }

  private static Class<?> ofJournal(String record) {
    try {
      return Class.forName("io.fenceline.engine.site.Memory$" + record);
    } catch (ClassNotFoundException e) {
      throw new LinkageError("the journal has no record " + record, e);
    }
  }
}
