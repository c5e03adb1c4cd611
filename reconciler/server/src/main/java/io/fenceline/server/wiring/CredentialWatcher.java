package io.fenceline.server.wiring;

import io.fenceline.engine.api.CredentialApi;
import io.fenceline.engine.port.Store;
import io.fenceline.model.access.CertificateExpiry;
import io.fenceline.model.access.CertificateExpiry.Use;
import io.fenceline.model.access.Token;
import io.fenceline.model.plan.NodeName;
import io.fenceline.review.bot.BotConfig;
import io.fenceline.server.auth.Authenticator;
import io.fenceline.server.auth.TokenFile;
import io.fenceline.server.http.ListenConfig;
import io.fenceline.stores.etcd.EtcdStore;
import io.fenceline.support.DaemonThreads;
import io.fenceline.support.ReloadingFiles;
import io.fenceline.support.TlsFiles;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Tells the node what its tokens file holds and when its certificates expire, and again whenever
 * that changes. A token that is revoked in one node's file thereby ends on every node.
 */
final class CredentialWatcher implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(CredentialWatcher.class);
  private static final Duration INTERVAL = Duration.ofMillis(250);

  private final NodeName node;
  private final Authenticator tokens;
  private final CredentialApi cluster;
  private final List<Supplier<List<CertificateExpiry>>> certificates = new ArrayList<>();
  private final ScheduledExecutorService thread =
      Executors.newSingleThreadScheduledExecutor(DaemonThreads.named("credentials"));
  private TokenFile.@Nullable Contents lastTokens;
  private List<CertificateExpiry> lastCertificates = List.of();

  CredentialWatcher(ServerConfig config, Store store, Authenticator tokens, CredentialApi cluster) {
    this.node = config.node().name();
    this.tokens = tokens;
    this.cluster = cluster;
    ListenConfig.Tls api = config.listen().tls();
    if (api != null) {
      watchChain(Use.API, api.certificate());
    }
    ServerConfig.Etcd etcd = config.etcd();
    if (etcd != null) {
      watchChain(Use.ETCD_CLIENT, etcd.tls().certificate());
      watchAuthorities(Use.ETCD_AUTHORITY, etcd.tls().authority());
    }
    if (store instanceof EtcdStore members) {
      certificates.add(members::certificates);
    }
    BotConfig bot = config.reviews().bot();
    watchAuthorities(Use.FORGE_AUTHORITY, bot == null ? null : bot.forge().caFile());
    watchAuthorities(Use.GIT_AUTHORITY, config.git().caFile());
    watchAuthorities(Use.NOTIFY_AUTHORITY, config.notifications().caFile());
    report();
    var unused =
        thread.scheduleWithFixedDelay(
            this::reportAndContinue,
            INTERVAL.toMillis(),
            INTERVAL.toMillis(),
            TimeUnit.MILLISECONDS);
  }

  @Override
  public void close() {
    thread.shutdown();
  }

  /** A chain is unusable once any of its certificates has expired. */
  private void watchChain(Use use, @Nullable Path file) {
    watch(use, file, Collections::min);
  }

  /** A file of authorities often keeps an old one beside its successor, so the last date counts. */
  private void watchAuthorities(Use use, @Nullable Path file) {
    watch(use, file, Collections::max);
  }

  /** A file that cannot be read has no date yet. Whatever needs the file reports that itself. */
  private void watch(Use use, @Nullable Path file, Function<List<Instant>, Instant> decisive) {
    if (file != null) {
      certificates.add(
          new ReloadingFiles<>(
              "expiry dates",
              List.of(file),
              () ->
                  List.of(
                      new CertificateExpiry(
                          use, file.toString(), decisive.apply(TlsFiles.expiries(file)))),
              List.of()));
    }
  }

  /** An exception would end the schedule, and later revocations in the file would go unreported. */
  private void reportAndContinue() {
    try {
      report();
    } catch (RuntimeException e) {
      LOG.error("cannot read the tokens file or the certificates", e);
    }
  }

  private void report() {
    TokenFile.Contents file = tokens.fileContents();
    List<CertificateExpiry> dates =
        certificates.stream().flatMap(each -> each.get().stream()).toList();
    if (file.equals(lastTokens) && dates.equals(lastCertificates)) {
      return;
    }
    lastTokens = file;
    lastCertificates = dates;
    List<Token.Revocation> revocations =
        file.revoked().entrySet().stream()
            .map(
                line ->
                    new Token.Revocation(
                        line.getValue(),
                        line.getKey(),
                        "the tokens file of node " + node,
                        Instant.now()))
            .toList();
    cluster.setOwnFiles(
        new CredentialApi.OwnFiles(List.copyOf(file.tokens().values()), revocations, dates));
  }
}
