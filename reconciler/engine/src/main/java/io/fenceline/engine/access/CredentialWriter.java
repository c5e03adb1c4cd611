package io.fenceline.engine.access;

import io.fenceline.engine.api.CredentialApi;
import io.fenceline.engine.journal.JournalledTokens;
import io.fenceline.engine.mirror.CredentialIndex;
import io.fenceline.engine.port.Store;
import io.fenceline.engine.port.Transaction;
import io.fenceline.engine.store.RecordCodec;
import io.fenceline.engine.store.StoreKeys;
import io.fenceline.engine.store.Stored;
import io.fenceline.engine.store.WriteBatches;
import io.fenceline.engine.support.Loop;
import io.fenceline.model.access.CertificateExpiry;
import io.fenceline.model.plan.NodeName;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Writes to the store what this node knows of tokens and certificates and the store lacks. It runs
 * on the node's loop, after every change of the mirror, and sends one transaction at a time.
 */
final class CredentialWriter {
  private final Store store;
  private final Loop loop;
  private final NodeName node;
  private final CredentialIndex stored;
  private final JournalledTokens copy;
  private boolean committing;

  /** A write, and the record that it expects to replace. */
  private record Update(Transaction.Write write, @Nullable Stored<?> before) {
    static Update put(String key, Object value, @Nullable Stored<?> before) {
      return new Update(RecordCodec.put(key, value), before);
    }

    static Update delete(Stored<?> record) {
      return new Update(record.deleted(), record);
    }
  }

  CredentialWriter(
      Store store, Loop loop, NodeName node, CredentialIndex stored, JournalledTokens copy) {
    this.store = store;
    this.loop = loop;
    this.node = node;
    this.stored = stored;
    this.copy = copy;
  }

  /**
   * Sends the next batch, and returns whether the store already had everything. A batch that fails
   * needs no handling, since the next call finds the same differences.
   */
  boolean write(CredentialApi.@Nullable OwnFiles files) {
    if (committing) {
      return false;
    }
    // Revocations come first, so that a token is never deleted before its revocation is stored.
    List<Update> updates =
        Stream.of(
                missingRevocations(),
                revokedTokens(),
                missingTokens(),
                Stream.ofNullable(files).flatMap(this::changedFiles))
            .flatMap(Function.identity())
            .limit(Transaction.MAX_OPERATIONS)
            .toList();
    if (updates.isEmpty()) {
      return true;
    }
    List<Update> batch =
        WriteBatches.of(updates, updates.size(), update -> String.valueOf(update.write.text()))
            .get(0);
    committing = true;
    loop.when(
        store.commit(
            new Transaction(
                batch.stream()
                    .map(update -> Stored.unchanged(update.write.key(), update.before))
                    .toList(),
                batch.stream().map(Update::write).toList())),
        result -> committing = false);
    return false;
  }

  private Stream<Update> missingRevocations() {
    return missing(StoreKeys.REVOCATIONS, copy.revocations(), stored.revocations());
  }

  private Stream<Update> missingTokens() {
    return missing(StoreKeys.TOKENS, copy.issued(), stored.issued());
  }

  private static Stream<Update> missing(
      String prefix, Map<String, ?> byHash, Map<String, ?> byKey) {
    return byHash.entrySet().stream()
        .filter(entry -> !byKey.containsKey(prefix + entry.getKey()))
        .map(entry -> Update.put(prefix + entry.getKey(), entry.getValue(), null));
  }

  private Stream<Update> revokedTokens() {
    return stored.issued().values().stream()
        .filter(issued -> copy.revocations().containsKey(issued.value().token().sha256()))
        .map(Update::delete);
  }

  private Stream<Update> changedFiles(CredentialApi.OwnFiles files) {
    Map<String, Object> wanted = new TreeMap<>();
    files.tokens().forEach(token -> wanted.put(StoreKeys.fileTokens(node) + token.sha256(), token));
    if (!files.certificates().isEmpty()) {
      wanted.put(StoreKeys.CERTIFICATES + node, new CertificateExpiry.OfNode(files.certificates()));
    }
    Map<String, Stored<?>> published = new TreeMap<>();
    stored
        .published()
        .filter(record -> StoreKeys.publisherOf(record.key()).equals(node))
        .forEach(record -> published.put(record.key(), record));
    List<Update> updates = new ArrayList<>();
    wanted.forEach(
        (key, value) -> {
          Stored<?> before = published.remove(key);
          if (before == null || !before.value().equals(value)) {
            updates.add(Update.put(key, value, before));
          }
        });
    published.values().forEach(record -> updates.add(Update.delete(record)));
    return updates.stream();
  }
}
