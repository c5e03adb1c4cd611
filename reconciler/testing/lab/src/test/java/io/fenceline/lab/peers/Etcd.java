package io.fenceline.lab.peers;

import io.fenceline.lab.sites.Host;
import io.fenceline.lab.sites.Lab;
import io.fenceline.lab.support.Api;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/** The lab's etcd, which Fenceline and Patroni use with the same settings. */
final class Etcd {
  static final int PORT = 2379;
  static final List<String> TUNED = List.of("--heartbeat-interval=25", "--election-timeout=250");

  private Etcd() {}

  /** Has the member on this host lead. */
  static void lead(Lab lab, Host leading) {
    lab.nodes.await(
        "etcd's lead at " + leading.address(),
        () -> {
          JsonNode status = call(lab, leading, "status", Map.of()).expect(200).json();
          String wanted = status.required("header").required("member_id").asString();
          if (wanted.equals(status.required("leader").asString())) {
            return true;
          }
          // Only the leader accepts this.
          Stream.of(lab.site(1).host, lab.site(2).host, lab.witness())
              .forEach(host -> call(lab, host, "transfer-leadership", Map.of("targetID", wanted)));
          return false;
        });
  }

  static boolean leadsFrom(Lab lab, Host host) {
    JsonNode status = call(lab, host, "status", Map.of()).expect(200).json();
    return status.required("header").required("member_id").equals(status.required("leader"));
  }

  private static Api.Answer call(Lab lab, Host host, String action, Map<String, ?> body) {
    return new Api(lab.reach(host, PORT), "").post("/v3/maintenance/" + action, body);
  }
}
