package io.fenceline.app.serve;

import io.fenceline.app.bot.BotConfig;
import io.fenceline.app.etcd.EtcdTls;
import io.fenceline.app.etcd.EtcdUser;
import io.fenceline.app.http.Listener;
import io.fenceline.app.notify.NotifyConfig;
import io.fenceline.app.source.git.GitOptions;
import io.fenceline.engine.NodeConfig;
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
    Listener listen,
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
