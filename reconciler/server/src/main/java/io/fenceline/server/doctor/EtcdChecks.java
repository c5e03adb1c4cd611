package io.fenceline.server.doctor;

import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toSet;

import io.fenceline.engine.port.StoreLayout;
import io.fenceline.server.doctor.DoctorFinding.Code;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The doctor's checks of etcd itself: its members, alarms, quota and version. */
final class EtcdChecks {
  private static final Pattern VERSION = Pattern.compile("(\\d{1,4})\\.(\\d{1,4})\\.(\\d{1,4})");

  /** By minor version of etcd 3, the first patch in which a paused member serves no stale read. */
  private static final Map<Integer, Integer> FIRST_FIXED_PATCH = Map.of(4, 42, 5, 28, 6, 9);

  private final List<DoctorFinding> found = new ArrayList<>();
  private final Map<String, StoreLayout.Status> statuses = new LinkedHashMap<>();

  private EtcdChecks() {}

  static List<DoctorFinding> check(@Nullable StoreLayout store) {
    if (store == null) {
      return List.of(
          DoctorFinding.warning(
              Code.EMBEDDED_STORE,
              "the store is embedded in this node, so nothing can fail over if its host is lost",
              "run an etcd member at each site and one at a witness, and give every node --etcd URL,URL,URL"));
    }
    EtcdChecks rules = new EtcdChecks();
    store.endpoints().forEach(rules::endpoint);
    rules.oneCluster();
    rules.statuses.forEach(rules::space);
    rules.versions();
    rules.members(store);
    return rules.found;
  }

  private void endpoint(StoreLayout.Endpoint endpoint) {
    StoreLayout.Status status = endpoint.status();
    if (status != null) {
      statuses.put(endpoint.url(), status);
      status.alarms().forEach(this::alarm);
    } else if (endpoint.refused()) {
      found.add(
          DoctorFinding.warning(
              Code.ETCD_UNEXAMINED,
              "its status was refused by " + endpoint.trouble(),
              "check this node's login, and let it read /metrics there; or read it as etcd's root, with etcdctl endpoint status and etcdctl alarm list"));
    } else {
      found.add(
          DoctorFinding.error(
              Code.ETCD_MEMBER_DOWN,
              String.valueOf(endpoint.trouble()),
              "start that member, or fix the connection to it; until then etcd may not survive the loss of a site"));
    }
  }

  private void alarm(String alarm) {
    found.add(
        DoctorFinding.error(
            Code.ETCD_ALARM,
            "etcd has raised the alarm " + alarm + ", and refuses writes",
            (alarm.equals("NOSPACE")
                    ? "as etcd's root, " + StoreLayout.FREE_SPACE
                    : "replace the member that etcdctl alarm list names")
                + ", then etcdctl alarm disarm"));
  }

  private void oneCluster() {
    Map<String, List<String>> clusters = urlsBy(StoreLayout.Status::cluster);
    if (clusters.size() > 1) {
      found.add(
          DoctorFinding.error(
              Code.ETCD_SPLIT,
              "--etcd names members of different clusters, each of which can elect its own leader: "
                  + clusters.values().stream().map(List::toString).collect(joining(" and ")),
              "stop the nodes, and give each node only the members of one cluster"));
    }
  }

  private void space(String url, StoreLayout.Status status) {
    if (status.fillsUp()) {
      found.add(
          DoctorFinding.warning(
              Code.ETCD_QUOTA,
              "etcd at %s holds %s, %s of it in use, and %s is %s"
                  .formatted(
                      url,
                      DoctorReport.mebibytes(status.sizeBytes()),
                      DoctorReport.mebibytes(status.usedBytes()),
                      status.quotaBytes() == null ? "the default quota" : "its quota",
                      DoctorReport.mebibytes(status.assumedQuotaBytes())),
              "as etcd's root, " + StoreLayout.FREE_SPACE + "; or raise --quota-backend-bytes"));
    }
    if (status.quotaBytes() == null) {
      found.add(
          DoctorFinding.note(
              Code.ETCD_UNEXAMINED,
              "etcd at " + url + " did not give its quota, so the default of 2 GiB is assumed",
              "let this node read /metrics there"));
    }
  }

  private void versions() {
    urlsBy(StoreLayout.Status::version)
        .forEach(
            (version, urls) -> {
              if (mayReadStale(version)) {
                found.add(
                    DoctorFinding.warning(
                        Code.ETCD_VERSION,
                        "etcd %s, at %s, can answer with stale data after a pause, and leases depend on its answers"
                            .formatted(version, String.join(", ", urls)),
                        "upgrade one member at a time, to at least 3.4.42, 3.5.28 or 3.6.9"));
              }
            });
  }

  private static boolean mayReadStale(String version) {
    Matcher parts = VERSION.matcher(version);
    if (!parts.lookingAt() || Integer.parseInt(parts.group(1)) > 3) {
      return false;
    }
    int minor = Integer.parseInt(parts.group(2));
    return minor < 4 || Integer.parseInt(parts.group(3)) < FIRST_FIXED_PATCH.getOrDefault(minor, 0);
  }

  private void members(StoreLayout store) {
    if (store.members().isEmpty()) {
      if (!statuses.isEmpty()) {
        found.add(
            DoctorFinding.warning(
                Code.ETCD_UNEXAMINED,
                "the members were not listed by " + store.unlisted(),
                "run etcdctl member list, as etcd's root if that is needed"));
      }
      return;
    }
    long voters = store.members().stream().filter(StoreLayout.Peer::votes).count();
    if (voters < 3) {
      found.add(
          DoctorFinding.error(
              Code.ETCD_MEMBERS,
              voters == 1
                  ? "etcd has one voting member, so nothing can fail over if that member is lost"
                  : "etcd has two voting members, so the loss of either ends its quorum",
              "have a member at each site, and a witness that shares power and network with neither: etcdctl member add, or member promote for a learner"));
    }
    // An endpoint that is down could be any member, so this is only checked when all answer.
    if (statuses.size() == store.endpoints().size()) {
      Set<String> given =
          statuses.values().stream().map(StoreLayout.Status::member).collect(toSet());
      store.members().stream()
          .filter(member -> member.votes() && !given.contains(member.id()))
          .forEach(
              member ->
                  found.add(
                      DoctorFinding.warning(
                          Code.ETCD_ENDPOINTS,
                          "this node's --etcd does not lead to the member "
                              + member.name()
                              + ", so that member was not checked",
                          "give every node the URL of each member, and no load balancer")));
    }
  }

  private Map<String, List<String>> urlsBy(Function<StoreLayout.Status, String> key) {
    Map<String, List<String>> urls = new LinkedHashMap<>();
    statuses.forEach(
        (url, status) ->
            urls.computeIfAbsent(key.apply(status), first -> new ArrayList<>()).add(url));
    return urls;
  }
}
