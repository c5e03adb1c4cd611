package io.fenceline.engine.mirror;

import io.fenceline.engine.port.Store;
import io.fenceline.engine.store.StoreKeys;
import io.fenceline.engine.store.Stored;
import io.fenceline.model.access.CertificateExpiry;
import io.fenceline.model.access.Token;
import java.util.Collections;
import java.util.Map;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.stream.Stream;

/** The store's tokens, revocations and certificate dates, each by its key. */
public final class CredentialIndex {
  private final Map<String, Stored<Token.Issued>> issued = new ConcurrentSkipListMap<>();
  private final Map<String, Stored<Token.Revocation>> revocations = new ConcurrentSkipListMap<>();
  private final Map<String, Stored<Token>> fileTokens = new ConcurrentSkipListMap<>();
  private final Map<String, Stored<CertificateExpiry.OfNode>> certificates =
      new ConcurrentSkipListMap<>();
  private long changes;

  static boolean covers(String key) {
    return key.startsWith(StoreKeys.TOKENS)
        || key.startsWith(StoreKeys.REVOCATIONS)
        || key.startsWith(StoreKeys.FILE_TOKENS)
        || key.startsWith(StoreKeys.CERTIFICATES);
  }

  /** Rises with every change. Only the node's own loop may read it. */
  public long changes() {
    return changes;
  }

  public Map<String, Stored<Token.Issued>> issued() {
    return Collections.unmodifiableMap(issued);
  }

  public Map<String, Stored<Token.Revocation>> revocations() {
    return Collections.unmodifiableMap(revocations);
  }

  public Map<String, Stored<Token>> fileTokens() {
    return Collections.unmodifiableMap(fileTokens);
  }

  public Map<String, Stored<CertificateExpiry.OfNode>> certificates() {
    return Collections.unmodifiableMap(certificates);
  }

  /** What the nodes have published about their own files. */
  public Stream<Stored<?>> published() {
    return Stream.concat(fileTokens.values().stream(), certificates.values().stream());
  }

  void apply(Store.Change change) {
    String key = change.key();
    changes++;
    if (key.startsWith(StoreKeys.TOKENS)) {
      issued.compute(key, (same, old) -> Mirror.decode(change, Token.Issued.class));
    } else if (key.startsWith(StoreKeys.REVOCATIONS)) {
      revocations.compute(key, (same, old) -> Mirror.decode(change, Token.Revocation.class));
    } else if (key.startsWith(StoreKeys.FILE_TOKENS)) {
      fileTokens.compute(key, (same, old) -> Mirror.decode(change, Token.class));
    } else {
      certificates.compute(
          key, (same, old) -> Mirror.decode(change, CertificateExpiry.OfNode.class));
    }
  }
}
