package io.fenceline.server.wiring;

import io.fenceline.engine.NodeConfig;
import io.fenceline.plans.git.GitOptions;
import io.fenceline.review.bot.BotConfig;
import io.fenceline.server.http.ListenConfig;
import io.fenceline.server.notify.NotifyConfig;
import io.fenceline.stores.etcd.EtcdTls;
import io.fenceline.stores.etcd.EtcdUser;
import java.net.URI;
import java.nio.file.Path;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Everything that a node is started with.
 *
 * @param etcd null for the embedded store
 * @param tokens null for the data directory's own
 */
public record ServerConfig(
    NodeConfig node,
    GitOptions git,
    ListenConfig listen,
    @Nullable Etcd etcd,
    Path dataDir,
    @Nullable Path execDir,
    @Nullable Path secretsDir,
    @Nullable Path pluginDir,
    @Nullable Path tokens,
    Reviews reviews,
    NotifyConfig notifications) {

  /** The webhooks that it takes and the forge that it writes to, if any. */
  public record Reviews(@Nullable Supplier<String> webhookSecret, @Nullable BotConfig bot) {
    public static final Reviews NONE = new Reviews(null, null);
  }

  /** An etcd cluster, and this installation's part of it. */
  public record Etcd(List<URI> endpoints, String prefix, EtcdTls tls, @Nullable EtcdUser user) {}
}
