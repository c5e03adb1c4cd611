package io.fenceline.engine.api;

import io.fenceline.model.access.CertificateExpiry;
import io.fenceline.model.access.Token;
import io.fenceline.model.access.TokenRole;
import io.fenceline.model.plan.NodeName;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * The cluster's tokens, and what is about to expire. Any thread may call it. Without the store, a
 * future fails with {@link StoreUnavailableException}.
 */
public interface CredentialApi {
  /** The most tokens that may be issued and not revoked. */
  int MAX_TOKENS = 20_000;

  /** How long before its expiry the doctor warns of a token or a certificate. */
  Duration EXPIRY_WARNING = Duration.ofDays(14);

  /** From this node's own copy. */
  Optional<Token> issuedToken(String sha256);

  /** From this node's own copy. */
  Optional<Token.Revocation> revocation(String sha256);

  /** The issued tokens and those in every node's file, by name, without the revoked ones. */
  List<ListedToken> tokens();

  /** By node. This node's own are there also without the store. */
  Map<NodeName, List<CertificateExpiry>> certificates();

  /** Tells the node what its own files hold now. */
  void setOwnFiles(OwnFiles files);

  /** Completes with the reason if it is refused, and otherwise once the store has the token. */
  CompletableFuture<Optional<String>> issue(Token token, String who);

  /**
   * Revokes every token of that name, and completes once the store has that. Without the store the
   * future fails, but the token is still revoked on this node, which tells the others later.
   *
   * @return empty if no token has ever been revoked or known by that name
   */
  CompletableFuture<Optional<Revoked>> revoke(String name, String who);

  /**
   * A token, without its hash.
   *
   * @param createdBy null for a token in a file
   * @param files the nodes whose tokens file has it; empty for a token of the whole cluster
   */
  record ListedToken(
      String name,
      TokenRole role,
      List<String> plans,
      @Nullable Instant expires,
      boolean expired,
      @Nullable String createdBy,
      List<NodeName> files) {
    public static ListedToken of(
        Token token, @Nullable String createdBy, List<NodeName> files, Instant now) {
      return new ListedToken(
          token.name(),
          token.role(),
          token.plans().patterns(),
          token.expires(),
          token.isExpiredAt(now),
          createdBy,
          files);
    }

    /**
     * Whether its expiry is still news. That ends a day after it, so that a token that was meant to
     * be short-lived needs no tidying up.
     */
    public boolean isWorthWatching(Instant now) {
      return expires != null && now.isBefore(expires.plus(Duration.ofDays(1)));
    }
  }

  /** The contents of a node's tokens file, and the dates of its certificates. */
  record OwnFiles(
      List<Token> tokens,
      List<Token.Revocation> revocations,
      List<CertificateExpiry> certificates) {}

  /**
   * A revocation that the store has.
   *
   * @param revoked the token's name
   * @param silentNodes the nodes that accept the token until they reach the store again
   */
  record Revoked(String revoked, List<NodeName> silentNodes) {}
}
