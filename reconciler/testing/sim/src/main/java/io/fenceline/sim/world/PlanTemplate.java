package io.fenceline.sim.world;

import io.fenceline.driver.Ability;
import io.fenceline.driver.DrillCheck;
import io.fenceline.driver.Expiry;
import io.fenceline.driver.Layer;
import io.fenceline.driver.Place;
import io.fenceline.driver.RouteDevice;
import io.fenceline.driver.SettingKind;
import io.fenceline.driver.Settings;
import io.fenceline.model.plan.ClientRoute;
import io.fenceline.model.plan.DrillPolicy;
import io.fenceline.model.plan.Endpoint;
import io.fenceline.model.plan.FailoverPolicy;
import io.fenceline.model.plan.Fencing;
import io.fenceline.model.plan.Generation;
import io.fenceline.model.plan.Move;
import io.fenceline.model.plan.NodeName;
import io.fenceline.model.plan.Objectives;
import io.fenceline.model.plan.Plan;
import io.fenceline.model.plan.PlanName;
import io.fenceline.model.plan.ReplicationPolicy;
import io.fenceline.model.plan.SelfFence;
import io.fenceline.model.plan.Shield;
import io.fenceline.model.plan.Site;
import io.fenceline.model.plan.SiteName;
import io.fenceline.model.plan.Target;
import io.fenceline.model.plan.TargetName;
import java.time.Duration;
import java.util.EnumSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * The simulated plan, written as {@code key=value} words.
 *
 * <p>{@code sites=dc1,dc2}; {@code targets=db,host,edge}, to which {@code port} adds a network
 * fence and {@code disk} a storage fence, and {@code dc1.targets} for one site; {@code
 * dc1.bmc=NAME} for other hardware; {@code mode=always} or {@code debt}; {@code routes=pool,vip},
 * with {@code pool.node} and {@code dc1.endpoint}; {@code optional=port}; {@code move=dc2@1};
 * {@code self_fence=on} or {@code backed}, which adds the switch {@code dog}, with {@code after}
 * and {@code expires}; {@code shared=true} for a BMC and a switch that other plans have too; {@code
 * dc1.node}; {@code probe=no}; {@code dc1.db_port} and {@code dc1.probe_port}, where {@code wrong}
 * is a port with nothing on it; {@code able=exec} for a database with no positions and no start
 * gate, {@code able=switchover} for one that prepares and stops cleanly, and {@code able=cheap} for
 * one that is read every second; {@code quorum}, the number of standbys that confirm a commit;
 * {@code replication}, a mode, which also gives the database the ability, with {@code standbys} and
 * {@code degrade}; {@code dc1.zone} and {@code dc1.priority}; {@code max_loss}; {@code drill}, a
 * number of checks, which also gives the database the ability, with {@code drill_every}, {@code
 * drill_timeout}, {@code rto} and {@code rpo} in seconds; and {@code automatic}, {@code on_drift},
 * {@code enforcement}, {@code retired}, {@code attempt}, {@code recheck}, {@code retry}, {@code
 * backoff}, {@code detect}, {@code cooldown}, {@code timeout}, {@code shared_storage}, {@code
 * name}, {@code depends_on}, the label {@code tier} and {@code initial_owner}.
 */
public record PlanTemplate(Map<String, String> settings) {
  public static final PlanName PLAN = new PlanName("erp");
  public static final TargetName DATABASE = new TargetName("db");
  public static final TargetName BMC = new TargetName("host");
  public static final TargetName SHIELD = new TargetName("edge");
  public static final TargetName DEADMAN = new TargetName("dog");
  public static final TargetName PORT = new TargetName("port");
  public static final TargetName DISK = new TargetName("disk");
  public static final PlanTemplate DEFAULT = new PlanTemplate(Map.of());

  private static final Pattern KEYS =
      Pattern.compile(
          "sites|(\\w+\\.)?targets|\\w+\\.bmc|mode|optional|move|attempt|automatic|on_drift|enforcement|retired|recheck|cooldown|timeout|probe|able|retry|backoff|detect|shared_storage|shared|name|depends_on|tier|initial_owner|self_fence|after|expires|max_loss|quorum|replication|standbys|degrade|routes|drill|drill_every|drill_timeout|rto|rpo|\\w+\\.(zone|priority|endpoint)|\\w+\\.(db|probe)_port|\\w+\\.node");

  /** This blueprint with some settings changed; an empty value goes back to the default. */
  public PlanTemplate with(List<String> words) {
    Map<String, String> changed = new TreeMap<>(settings);
    for (String word : words) {
      String[] pair = word.split("=", 2);
      if (pair.length != 2 || !KEYS.matcher(pair[0]).matches()) {
        throw new IllegalArgumentException("not a setting: " + word);
      }
      changed.compute(pair[0], (key, old) -> pair[1].isEmpty() ? null : pair[1]);
    }
    return new PlanTemplate(changed);
  }

  public static boolean hasWrongPort(Target target) {
    return "wrong".equals(target.settings().values().get("port"));
  }

  public PlanName name() {
    return new PlanName(settings.getOrDefault("name", PLAN.value()));
  }

  public SiteName initialOwner() {
    return new SiteName(settings.getOrDefault("initial_owner", sites().get(0).value()));
  }

  public List<SiteName> sites() {
    return list("sites", "dc1,dc2").stream().map(SiteName::new).toList();
  }

  public Plan plan() {
    Map<SiteName, Site> sites = new TreeMap<>();
    sites().forEach(site -> sites.put(site, site(site)));

    return new Plan(
        name(),
        "",
        settings.containsKey("tier") ? Map.of("tier", settings.get("tier")) : Map.of(),
        initialOwner(),
        sites,
        new Fencing(
            seconds("recheck", 20),
            seconds("retry", 5),
            seconds("backoff", 60),
            Fencing.OnDrift.valueOf(
                settings.getOrDefault("on_drift", "demote").toUpperCase(Locale.ROOT)),
            new SelfFence(
                settings.containsKey("self_fence"),
                seconds("after", 10),
                is("self_fence", "backed"))),
        new FailoverPolicy(
            is("automatic", "true"),
            seconds("detect", 5),
            seconds("cooldown", 120),
            FailoverPolicy.DEFAULT.maxLagBytes(),
            seconds("max_loss", 30)),
        is("shared_storage", "true"),
        is("retired", "true"),
        is("enforcement", "observe") ? Plan.Enforcement.OBSERVE : Plan.Enforcement.ENFORCE,
        move(),
        list("depends_on", "").stream().filter(name -> !name.isEmpty()).map(PlanName::new).toList(),
        replication(),
        hasRoutes()
            ? list("routes", "").stream().map(TargetName::new).map(this::route).toList()
            : List.of(),
        hasDrills() ? drills() : DrillPolicy.DEFAULT,
        new Objectives(secondsIfSet("rto"), secondsIfSet("rpo")));
  }

  public boolean hasDrills() {
    return settings.containsKey("drill");
  }

  private DrillPolicy drills() {
    return new DrillPolicy(
        secondsIfSet("drill_every"),
        seconds("drill_timeout", 600),
        IntStream.rangeClosed(1, Integer.parseInt(settings.getOrDefault("drill", "0")))
            .mapToObj(
                number ->
                    new DrillCheck(
                        "c" + number,
                        null,
                        null,
                        "verify",
                        List.of(),
                        Duration.ofSeconds(20),
                        null))
            .toList());
  }

  public boolean hasRoutes() {
    return settings.containsKey("routes");
  }

  private ClientRoute route(TargetName name) {
    boolean address = name.equals(SimRoutes.ADDRESS);
    Place place = address ? Place.SITE : Place.LEADER;
    String node = settings.get(name + ".node");
    return new ClientRoute(
        new Target(
            name,
            Target.Role.ROUTE,
            "sim-" + name + RouteDevice.DRIVER_SUFFIX,
            new Settings(Map.of()),
            Layer.NETWORK,
            0,
            false,
            place,
            place,
            Duration.ofSeconds(2),
            name() + ":" + name,
            Set.of(
                Ability.ROUTE,
                Ability.CHEAP_READS,
                address ? Ability.ROUTE_AT_SITE : Ability.ROUTE_HOLD),
            Set.of(),
            Map.of(),
            null,
            null,
            null),
        node == null ? null : new NodeName(node),
        Duration.ofSeconds(10));
  }

  /** Whether its database can have managed synchronous replication, whatever its mode is. */
  public boolean hasSynchronousCommit() {
    return settings.containsKey("replication") && !is("able", "exec");
  }

  /** A valid plan asks for no more standbys than it has. */
  private ReplicationPolicy replication() {
    return hasSynchronousCommit()
        ? new ReplicationPolicy(
            ReplicationPolicy.Mode.valueOf(
                settings.getOrDefault("replication", "").toUpperCase(Locale.ROOT)),
            Math.min(sites().size() - 1, Integer.parseInt(settings.getOrDefault("standbys", "1"))),
            seconds("degrade", 2))
        : ReplicationPolicy.DEFAULT;
  }

  private @Nullable Move move() {
    String move = settings.get("move");
    if (move == null) {
      return null;
    }
    String[] parts = move.split("@", 2);
    return new Move(
        new SiteName(parts[0]),
        new Generation(Long.parseLong(parts[1])),
        Integer.parseInt(settings.getOrDefault("attempt", "1")));
  }

  public List<TargetName> targets(SiteName site) {
    String usual = is("self_fence", "backed") ? "db,host,edge,dog" : "db,host,edge";
    return list(site + ".targets", settings.getOrDefault("targets", usual)).stream()
        .map(TargetName::new)
        .toList();
  }

  /** A site's own address, which only a plan with zones lists. */
  static String address(SiteName site) {
    return "10.0.0." + Math.floorMod(site.value().hashCode(), 256);
  }

  private Site site(SiteName site) {
    List<Target> targets = targets(site).stream().map(name -> target(site, name)).toList();
    boolean hasZones = settings.keySet().stream().anyMatch(key -> key.endsWith(".zone"));
    return new Site(
        site,
        new NodeName(settings.getOrDefault(site + ".node", site.value())),
        hasZones ? List.of(address(site) + "/32") : List.of(),
        hasZones ? List.of(address(site)) : List.of(),
        is("probe", "no") ? null : target(site, Target.PROBE),
        targets,
        false,
        List.of(),
        false,
        settings.getOrDefault(site + ".zone", site.value()),
        Integer.parseInt(settings.getOrDefault(site + ".priority", "1")),
        hasRoutes()
            ? new Endpoint(settings.getOrDefault(site + ".endpoint", site.value()), 5432)
            : null);
  }

  private Target deadman(SiteName site) {
    Expiry expiry = new Expiry(seconds("expires", 4), true);
    return new Target(
        DEADMAN,
        Target.Role.DEADMAN,
        "sim-dog",
        new Settings(Map.of("expires", expiry.after().toString())),
        Layer.POWER,
        3,
        true,
        Place.SITE,
        Place.SITE,
        seconds("timeout", 10),
        site + "/dog",
        Set.of(Ability.DEADMAN),
        Set.of(),
        Map.of(),
        null,
        expiry,
        is("shared", "true") ? site + "-dog" : null);
  }

  private Target target(SiteName site, TargetName name) {
    if (name.equals(DEADMAN)) {
      return deadman(site);
    }
    Target.Role role =
        name.equals(SHIELD)
            ? Target.Role.SHIELD
            : name.equals(Target.PROBE) ? Target.Role.PROBE : Target.Role.FENCE;
    Layer layer =
        name.equals(BMC)
            ? Layer.POWER
            : name.equals(SHIELD) || name.equals(PORT)
                ? Layer.NETWORK
                : name.equals(DISK) ? Layer.STORAGE : Layer.WORKLOAD;
    Place place = name.equals(DATABASE) || name.equals(SHIELD) ? Place.SITE : Place.LEADER;
    String device =
        (name().equals(PLAN) || name.equals(BMC) ? "" : name() + ":")
            + site
            + "/"
            + (name.equals(BMC) ? settings.getOrDefault(site + ".bmc", "bmc") : name.value());
    String port =
        settings.get(site + (role == Target.Role.PROBE ? ".probe" : "." + name) + "_port");
    Shield shield =
        role == Target.Role.SHIELD
            ? new Shield(
                Shield.Mode.valueOf(
                    settings.getOrDefault("mode", "unproven").toUpperCase(Locale.ROOT)),
                null,
                List.of(),
                List.of())
            : null;
    return new Target(
        name,
        role,
        "sim-" + name,
        new Settings(
            port == null ? Map.of("device", device) : Map.of("device", device, "port", port)),
        layer,
        layer == Layer.POWER ? 3 : layer == Layer.WORKLOAD ? 1 : 2,
        !list("optional", "").contains(name.value()),
        place,
        place,
        seconds("timeout", 10),
        device,
        abilities(name),
        Set.of(),
        Map.of(SettingKind.LOCATES_WORKLOAD, Set.of("port")),
        shield,
        null,
        name.equals(BMC) && is("shared", "true") ? site + "-bmc" : null);
  }

  private Set<Ability> abilities(TargetName name) {
    Set<Ability> abilities = EnumSet.of(Ability.FENCE);
    boolean script = is("able", "exec");
    if (name.equals(DATABASE)) {
      abilities.addAll(List.of(Ability.STANDBY, Ability.READINESS));
      abilities.addAll(script ? List.of() : List.of(Ability.REPLICATION, Ability.START_GATE));
      abilities.addAll(script ? List.of() : List.of(Ability.RESTART, Ability.STANDBY_START));
      abilities.addAll(is("able", "cheap") ? List.of(Ability.CHEAP_READS) : List.of());
      abilities.addAll(is("able", "switchover") ? List.of(Ability.SWITCHOVER) : List.of());
      abilities.addAll(hasDrills() ? List.of(Ability.DRILL) : List.of());
      if (hasSynchronousCommit()) {
        abilities.addAll(List.of(Ability.SYNCHRONOUS_COMMIT, Ability.REPLICATION_UPKEEP));
      }
    } else if (name.equals(BMC)) {
      abilities.add(Ability.POWER_RESTORE);
    } else if (name.equals(Target.PROBE) && !script) {
      abilities.add(Ability.TELLS_ROLE);
    }
    return abilities;
  }

  /**
   * How many standbys confirm each commit. It is the database's setting, and no part of the plan.
   */
  public int quorum() {
    return Integer.parseInt(settings.getOrDefault("quorum", "0"));
  }

  private boolean is(String key, String value) {
    return value.equals(settings.get(key));
  }

  private List<String> list(String key, String usual) {
    return List.of(settings.getOrDefault(key, usual).split(",", -1));
  }

  private @Nullable Duration secondsIfSet(String key) {
    return settings.containsKey(key) ? seconds(key, 0) : null;
  }

  private Duration seconds(String key, int usual) {
    return Duration.ofSeconds(Long.parseLong(settings.getOrDefault(key, Integer.toString(usual))));
  }
}
