package io.fenceline.engine.journal;

import io.fenceline.engine.port.Journal;
import io.fenceline.engine.port.Transaction;
import io.fenceline.engine.store.RecordCodec;
import io.fenceline.engine.store.StoreKeys;
import io.fenceline.engine.support.Loop;
import io.fenceline.model.access.Token;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A node's own copy of the cluster's tokens and revocations, by hash. A change is in force at once,
 * also while the journal cannot be written. Any thread may read it, and the node's loop changes it.
 */
public final class JournalledTokens {
  private static final Logger LOG = LoggerFactory.getLogger(JournalledTokens.class);
  private static final String ISSUED = "tokens/";
  private static final String REVOCATIONS = "revocations/";

  private final Journal journal;
  private final Loop loop;
  private final Map<String, Token.Issued> issued = new ConcurrentHashMap<>();
  private final Map<String, Token.Revocation> revocations = new ConcurrentHashMap<>();
  private final Map<String, Transaction.Write> unsaved = new TreeMap<>();
  private boolean saving;
  private boolean failing;

  /** Throws {@link UnreadableRecordException} for a bad record, which may be a revocation. */
  public JournalledTokens(Journal journal, Loop loop) {
    this.journal = journal;
    this.loop = loop;
    journal
        .contents()
        .forEach(
            (key, value) -> {
              if (key.startsWith(ISSUED)) {
                issued.put(
                    StoreKeys.lastSegment(key),
                    RecordCodec.decode("journal:" + key, value, Token.Issued.class));
              } else if (key.startsWith(REVOCATIONS)) {
                revocations.put(
                    StoreKeys.lastSegment(key),
                    RecordCodec.decode("journal:" + key, value, Token.Revocation.class));
              }
            });
  }

  /** None of them is revoked. */
  public Map<String, Token.Issued> issued() {
    return Collections.unmodifiableMap(issued);
  }

  public Map<String, Token.Revocation> revocations() {
    return Collections.unmodifiableMap(revocations);
  }

  public void add(Token.Issued token) {
    String hash = token.token().sha256();
    if (!revocations.containsKey(hash) && issued.putIfAbsent(hash, token) == null) {
      unsaved.put(ISSUED + hash, RecordCodec.put(ISSUED + hash, token));
    }
  }

  public void add(Token.Revocation revocation) {
    String hash = revocation.sha256();
    if (revocations.putIfAbsent(hash, revocation) == null) {
      LOG.info("the token {} is revoked, by {}", revocation.name(), revocation.by());
      unsaved.put(REVOCATIONS + hash, RecordCodec.put(REVOCATIONS + hash, revocation));
      forget(hash);
    }
  }

  public void forget(String hash) {
    if (issued.remove(hash) != null) {
      unsaved.put(ISSUED + hash, new Transaction.Write(ISSUED + hash, null));
    }
  }

  public boolean isSaved() {
    return unsaved.isEmpty();
  }

  /** Writes the changes to the journal, and keeps trying until that succeeds. */
  public void save() {
    if (saving || unsaved.isEmpty()) {
      return;
    }
    saving = true;
    List<Transaction.Write> writes = List.copyOf(unsaved.values());
    loop.when(
        journal.write(writes),
        done -> {
          writes.forEach(write -> unsaved.remove(write.key(), write));
          failing = false;
          saveAgain();
        },
        cause -> {
          if (!failing) {
            LOG.error("the journal cannot record the cluster's tokens: {}", cause);
          }
          failing = true;
          loop.retry(this::saveAgain);
        });
  }

  private void saveAgain() {
    saving = false;
    save();
  }
}
