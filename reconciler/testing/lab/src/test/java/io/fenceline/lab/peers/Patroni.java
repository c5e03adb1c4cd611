package io.fenceline.lab.peers;

import io.fenceline.lab.sites.Host;
import io.fenceline.lab.sites.Lab;
import io.fenceline.lab.sites.Site;
import io.fenceline.lab.support.Api;
import java.time.Duration;
import java.util.List;
import java.util.Map;

/** A Patroni at each site. It has no fence: it waits for the old leader's lease to run out. */
record Patroni(List<String> etcdFlags, Duration heartbeat, String timings, boolean synchronous)
    implements ComparedProduct.Mover {
  static final Patroni DEFAULTS =
      new Patroni(
          List.of(), Duration.ofSeconds(10), "ttl: 30, loop_wait: 10, retry_timeout: 10", false);

  static final Patroni SYNCHRONOUS =
      new Patroni(List.of(), DEFAULTS.heartbeat, DEFAULTS.timings, true);

  /** Whole seconds, and a lease must outlast a loop. Later versions refuse a ttl under 20. */
  static final Patroni TUNED =
      new Patroni(
          Etcd.TUNED, Duration.ofSeconds(1), "ttl: 2, loop_wait: 1, retry_timeout: 2", false);

  private static final int API_PORT = 8008;

  @Override
  public String name() {
    return "Patroni";
  }

  @Override
  public Lab newLab() {
    return new Lab(etcdFlags, List.of());
  }

  @Override
  public void start(Lab lab, Host leading) {
    Etcd.lead(lab, leading);
    join(lab, lab.site(1), "/primary");
    join(lab, lab.site(2), "/replica");
    lab.site(1)
        .db()
        .awaitAnswer(
            "select state from pg_stat_replication where application_name = 'dc2'", "streaming");
    if (synchronous) {
      lab.nodes.await(
          "Patroni's synchronous standby",
          () -> api(lab, lab.site(2)).get("/synchronous").status() == 200);
    }
  }

  /** Each uses its own site's etcd member, so the survivor never waits on the dead one. */
  private void join(Lab lab, Site site, String role) {
    PatroniMember member =
        new PatroniMember(
            site.name(),
            site.db(),
            API_PORT,
            List.of(site.host.address() + ":" + Etcd.PORT),
            timings + ", synchronous_mode: " + synchronous + ", postgresql: {use_slots: false}");
    site.host.machine().daemon(member.log(), member.command());
    lab.nodes.await(
        "Patroni's " + role + "; see " + member.log(),
        () -> api(lab, site).get(role).status() == 200);
  }

  @Override
  public boolean leadsFrom(Lab lab, Host leading) {
    return Etcd.leadsFrom(lab, leading);
  }

  @Override
  public boolean fences() {
    return false;
  }

  @Override
  public void moveToDc2(Lab lab) {
    api(lab, lab.site(1))
        .post("/switchover", Map.of("leader", "dc1", "candidate", "dc2"))
        .expect(200);
  }

  private static Api api(Lab lab, Site site) {
    return new Api(lab.reach(site.host, API_PORT), "");
  }
}
