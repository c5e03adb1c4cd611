package io.fenceline.lab.peers;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.fenceline.core.status.PlanStatus;
import io.fenceline.lab.bench.FigureWithTarget;
import io.fenceline.lab.support.Api;
import io.fenceline.lab.support.Deployment;
import io.fenceline.lab.support.ScriptedPlan;
import io.fenceline.lab.support.TestFiles;
import io.fenceline.testkit.Services;
import io.fenceline.testkit.postgres.PostgresServer;
import io.fenceline.testkit.postgres.ServerLocation;
import java.net.URI;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.function.ToDoubleFunction;
import java.util.stream.IntStream;

/** Prints lease answers a second, beside etcd's HTTP gateway and Patroni's role endpoint. */
public final class LeasesBenchmark {
  private static final List<String> NODES = List.of("dc1", "dc2", "witness");
  private static final String PLAN = "bench";
  private static final int MANY = 32;
  private static final Duration ROUND = Duration.ofSeconds(5);
  private static final Duration WARM_UP = Duration.ofSeconds(2);
  private static final Duration JVM_WARM_UP = Duration.ofSeconds(15);

  private record Endpoint(String name, Wrk load, List<Wrk.Result> rounds) {
    Endpoint(String name, Wrk load) {
      this(name, load, new ArrayList<>());
    }

    RunFigures of(ToDoubleFunction<Wrk.Result> figure) {
      return new RunFigures(rounds.stream().map(figure::applyAsDouble).toList());
    }

    long failures() {
      return rounds.stream().mapToLong(Wrk.Result::failures).sum();
    }

    void print() {
      System.out.printf(
          "  %-20s %s, p99 %s, %d failed%n",
          name,
          of(Wrk.Result::perSecond).show("%,.0f", "a second"),
          of(Wrk.Result::p99Millis).show("%.1f", "ms"),
          failures());
    }

    double rate() {
      return of(Wrk.Result::perSecond).median();
    }
  }

  private LeasesBenchmark() {}

  /** Takes an empty directory to work in, and optionally the number of rounds. */
  public static void main(String[] arguments) {
    int rounds = arguments.length > 1 ? MachineConditions.count("RUNS", arguments[1]) : 3;
    MachineConditions.require(
        Map.of(
            "wrk", "wrk",
            "etcd", "etcd-server",
            "pg_ctl", "postgresql",
            "patroni", PatroniMember.PACKAGES));
    MachineConditions.print();
    try (Deployment lab = Deployment.in(Path.of(arguments[0]), 3);
        PostgresServer db = PostgresServer.primary(ServerLocation.loopback())) {
      List<String> etcd = lab.etcd().endpoints().stream().map(URI::getAuthority).toList();
      PatroniMember member = new PatroniMember("dc1", db, Services.freePort(), etcd, "");
      Process patroni =
          TestFiles.unchecked(
              new ProcessBuilder(member.command())
                      .redirectErrorStream(true)
                      .redirectOutput(member.log().toFile())
                  ::start);
      Runtime.getRuntime().addShutdownHook(new Thread(patroni::destroy));
      try {
        compare(lease(lab), gateway(lab), primary(lab, member), rounds);
        Endpoint spread = manyPlans(lab);
        IntStream.range(0, rounds).forEach(round -> spread.rounds().add(spread.load().run(ROUND)));
        spread.print();
      } finally {
        patroni.destroyForcibly().onExit().join();
      }
    }
  }

  /** The node beside etcd's leader, which is also the member whose gateway is measured. */
  private static Endpoint lease(Deployment lab) {
    lab.workspace()
        .repository()
        .commit(PLAN, ScriptedPlan.of(lab.workspace(), PLAN).yaml("dc1", "dc2"));
    lab.start("witness", NODES, "--poll-seconds=10");
    lab.nodes().awaitStatus(PLAN, "adoption", PlanStatus::canFailOver);
    Api api = lab.nodes().named(NODES.get(lab.etcd().leader())).api();
    lab.nodes().await("an active lease", () -> api.lease(PLAN, "dc1").active());
    return new Endpoint(
        "Fenceline's lease",
        Wrk.of(
            api.url().resolve(Api.PLANS + PLAN + "/lease?site=dc1"),
            script(lab, "lease"),
            "wrk.headers['Authorization'] = 'Bearer " + api.token() + "'"));
  }

  /** Only requests about one plan share a read, so these share few. */
  private static Endpoint manyPlans(Deployment lab) {
    List<String> plans = IntStream.range(0, MANY).mapToObj(number -> PLAN + number).toList();
    plans.forEach(
        plan ->
            lab.workspace()
                .repository()
                .write(plan, ScriptedPlan.of(lab.workspace(), plan).yaml("dc1", "dc2")));
    lab.workspace().repository().commitAll("Add plans");
    plans.forEach(plan -> lab.nodes().awaitStatus(plan, "adoption", PlanStatus::canFailOver));
    Api api = lab.nodes().named(NODES.get(lab.etcd().leader())).api();
    String lua =
        """
    wrk.headers['Authorization'] = 'Bearer %s'
    local sent = 0
    function request()
      sent = sent + 1
      return wrk.format(nil, '%s' .. sent %% %d .. '/lease?site=dc1')
    end"""
            .formatted(api.token(), Api.PLANS + PLAN, MANY);
    return new Endpoint(
        "of " + MANY + " plans in turn", Wrk.of(api.url(), script(lab, "many"), lua));
  }

  private static Endpoint gateway(Deployment lab) {
    String key = base64("/bench/owner");
    lab.etcd()
        .post("/v3/kv/put", "{\"key\":\"%s\",\"value\":\"%s\"}".formatted(key, base64("dc1")));
    return new Endpoint(
        "etcd's HTTP gateway",
        Wrk.of(
            lab.etcd().endpoints().get(lab.etcd().leader()).resolve("/v3/kv/range"),
            script(lab, "gateway"),
            "wrk.method = 'POST'\nwrk.body = '{\"key\":\"" + key + "\"}'"));
  }

  private static Endpoint primary(Deployment lab, PatroniMember member) {
    URI url = URI.create("http://127.0.0.1:" + member.apiPort() + "/primary");
    lab.nodes().await("Patroni's lead", () -> new Api(url, "").get("/primary").status() == 200);
    return new Endpoint("Patroni's /primary", Wrk.of(url, script(lab, "primary"), ""));
  }

  private static void compare(Endpoint lease, Endpoint gateway, Endpoint primary, int rounds) {
    List<Endpoint> all = List.of(lease, gateway, primary);
    all.forEach(each -> each.load().run(each.equals(lease) ? JVM_WARM_UP : WARM_UP));
    // In turn, so that a change of load meets all alike.
    for (int round = 0; round < rounds; round++) {
      all.forEach(each -> each.rounds().add(each.load().run(ROUND)));
    }
    System.out.printf(
        "32 connections, median (range) of %d rounds of %d s:%n", rounds, ROUND.toSeconds());
    all.forEach(Endpoint::print);
    System.out.println(FigureWithTarget.atMost("failed leases", (double) lease.failures(), 0));
    System.out.println(
        FigureWithTarget.atLeast("times etcd's gateway", lease.rate() / gateway.rate(), 1.5));
    System.out.println(
        FigureWithTarget.atLeast("times Patroni", lease.rate() / primary.rate(), 10));
    System.out.println(
        FigureWithTarget.atMost("p99 in ms", lease.of(Wrk.Result::p99Millis).median(), 10));
  }

  private static Path script(Deployment lab, String name) {
    return lab.workspace().root().resolve(name + ".lua");
  }

  private static String base64(String text) {
    return Base64.getEncoder().encodeToString(text.getBytes(UTF_8));
  }
}
