package io.fenceline.api;

import com.fasterxml.jackson.annotation.JsonProperty;
import io.fenceline.engine.api.ClusterStatus;
import io.fenceline.engine.store.Json;
import io.fenceline.model.plan.NodeName;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.node.ObjectNode;

/**
 * The fields that tell a client how current a response is. Every response that comes from a node's
 * mirror of the store has them beside its own.
 *
 * @param stale whether the node has no quorum, so that the response is what it last knew
 * @param storeTrouble the store's last error
 */
public record Freshness(
    NodeName answeredBy,
    boolean stale,
    @Nullable String storeTrouble,
    @JsonProperty("view_age_seconds") Duration viewAge) {
  public static Freshness of(ClusterStatus cluster) {
    return new Freshness(
        cluster.node(),
        !cluster.quorum(),
        cluster.storeTrouble(),
        cluster.viewAge().truncatedTo(ChronoUnit.MILLIS));
  }

  /** A response's JSON object, with these fields added. */
  public ObjectNode addTo(Object response) {
    ObjectNode json =
        response instanceof ObjectNode tree ? tree : Json.MAPPER.valueToTree(response);
    return json.setAll(Json.MAPPER.<ObjectNode>valueToTree(this));
  }
}
