package io.fenceline.engine.store;

import io.fenceline.core.evacuation.Evacuation;
import io.fenceline.core.evacuation.EvacuationManifest;
import io.fenceline.core.evacuation.PlanResult;
import io.fenceline.core.selffence.SelfFenceJournalEntry;
import io.fenceline.engine.journal.JournalledDrill;
import io.fenceline.engine.journal.JournalledGates;
import io.fenceline.model.access.CertificateExpiry;
import io.fenceline.model.access.Token;
import io.fenceline.model.call.CallRecord;
import io.fenceline.model.command.Reply;
import io.fenceline.model.plan.Plan;
import io.fenceline.model.state.ArmingRecord;
import java.util.List;

/** A kind of record: how its keys start, what it is read as, and the first format that has it. */
record RecordKind(String prefix, Class<?> type, int since) {
  RecordKind(String prefix, Class<?> type) {
    this(prefix, type, 1);
  }

  static final List<RecordKind> ALL =
      List.of(
          new RecordKind(StoreKeys.STORE, StoreRecord.class),
          new RecordKind(StoreKeys.LEADER, LeaderRecord.class),
          new RecordKind(StoreKeys.SOURCE, SourceRecord.class),
          new RecordKind(StoreKeys.GIT_REFRESH, GitRefreshRequest.class),
          new RecordKind(StoreKeys.PLAN_STATES, PlanStateRecord.class),
          new RecordKind(StoreKeys.DEFINITIONS, Plan.class, 2),
          new RecordKind(StoreKeys.CALLS, CallRecord.class),
          new RecordKind(StoreKeys.ARMED, ArmingRecord.class),
          new RecordKind(StoreKeys.REQUESTS, QueuedRequest.class),
          new RecordKind(StoreKeys.REPLIES, Reply.class),
          new RecordKind(StoreKeys.QUERIES, NodeQuery.class, 2),
          new RecordKind(StoreKeys.ANSWERS, NodeQuery.Answer.class, 2),
          new RecordKind(StoreKeys.DEVICES, SharedDeviceChange.class),
          new RecordKind(StoreKeys.DEVICES, SharedDeviceChange.Veto.class),
          new RecordKind(StoreKeys.EVACUATIONS, Evacuation.class),
          new RecordKind(StoreKeys.MANIFESTS, EvacuationManifest.class),
          new RecordKind(StoreKeys.EVACUATION_RESULTS, PlanResult.class),
          new RecordKind(StoreKeys.HEARTBEATS, Heartbeat.class),
          new RecordKind(StoreKeys.BLOBS, Plan.class),
          new RecordKind(StoreKeys.BLOBS, SourceRecord.Page.class),
          new RecordKind(StoreKeys.TOKENS, Token.Issued.class, 2),
          new RecordKind(StoreKeys.REVOCATIONS, Token.Revocation.class, 2),
          new RecordKind(StoreKeys.FILE_TOKENS, Token.class, 2),
          new RecordKind(StoreKeys.CERTIFICATES, CertificateExpiry.OfNode.class, 2),
          new RecordKind(StoreKeys.MEMBERS, MemberRecord.class),
          new RecordKind("restored/", RestoreRecord.class),
          new RecordKind("history/", HistoryRecord.class),
          new RecordKind("journal:id", ofJournal("Id")),
          new RecordKind("journal:plans/", ofJournal("PlanRecord")),
          new RecordKind("journal:charges/", SelfFenceJournalEntry.class),
          new RecordKind("journal:drills/", JournalledDrill.class, 2),
          new RecordKind("journal:gates/", JournalledGates.class, 2));

  /** Only what points to a blob says what it is, so a page is told by its one field. */
  boolean has(String key, String value) {
    boolean page = key.startsWith(StoreKeys.BLOBS) && value.contains("\"value\":{\"plans\":");
    return key.startsWith(prefix)
        && page == (type == SourceRecord.Page.class)
        && (key.startsWith(StoreKeys.DEVICES) && key.endsWith(StoreKeys.VETO))
            == (type == SharedDeviceChange.Veto.class);
  }

  private static Class<?> ofJournal(String record) {
    try {
      return Class.forName("io.fenceline.engine.journal.NodeJournal$" + record);
    } catch (ClassNotFoundException e) {
      throw new LinkageError("the journal has no record " + record, e);
    }
  }
}
