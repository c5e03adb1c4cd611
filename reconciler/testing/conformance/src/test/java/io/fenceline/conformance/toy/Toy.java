package io.fenceline.conformance.toy;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.fenceline.conformance.DriverConformance;
import io.fenceline.conformance.Fault;
import io.fenceline.conformance.Repair;
import io.fenceline.conformance.RestoreSetting;
import io.fenceline.conformance.WorkloadHost;
import io.fenceline.driver.Ability;
import io.fenceline.driver.Call;
import io.fenceline.driver.Deadman;
import io.fenceline.driver.Description;
import io.fenceline.driver.Device;
import io.fenceline.driver.DeviceException;
import io.fenceline.driver.Driver;
import io.fenceline.driver.Expiry;
import io.fenceline.driver.Host;
import io.fenceline.driver.Layer;
import io.fenceline.driver.Outcome;
import io.fenceline.driver.Place;
import io.fenceline.driver.PowerRestore;
import io.fenceline.driver.Reading;
import io.fenceline.driver.SettingKind;
import io.fenceline.driver.Settings;
import io.fenceline.driver.StartGate;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.URLEncoder;
import java.time.Duration;
import java.util.Base64;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;

/** A driver whose device is a few fields, with one flaw or none, and its conformance test. */
final class Toy extends DriverConformance implements Driver {
  private static final String SECRET = "s3cret/of the toy";
  private static final String SCHEMA =
      """
      {"properties": {"host": {"type": "string"}, "token": {"$ref": "urn:fenceline:secret"}},
       "additionalProperties": false}
      """;

  enum Role {
    FENCE,
    GATED,
    POWER,
    SWITCH,
    PROBE
  }

  private final Role role;
  private final Flaw flaw;
  private final ToyHost toyHost;
  private final AtomicInteger counter = new AtomicInteger();
  private final AtomicInteger connections = new AtomicInteger();
  private final AtomicLong switchings = new AtomicLong();
  private final Semaphore end = new Semaphore(0);
  private final List<ExecutorService> pools = new CopyOnWriteArrayList<>();
  private final List<Process> processes = new CopyOnWriteArrayList<>();
  private volatile boolean engaged;
  private volatile Fault fault;

  Toy(Role role, Flaw flaw) {
    this.role = role;
    this.flaw = flaw;
    this.toyHost = new ToyHost(flaw);
  }

  void endWhatHangs() {
    end.release(1000);
    processes.forEach(Process::destroyForcibly);
    pools.forEach(ExecutorService::shutdown);
  }

  @Override
  public String name() {
    return flaw == Flaw.BAD_NAME ? "My Toy" : "toy";
  }

  @Override
  public String schema() {
    return switch (flaw) {
      case SCHEMA_NOT_JSON -> "{";
      case SCHEMA_INVALID -> SCHEMA.replace("string", "text");
      case SCHEMA_REMOTE -> SCHEMA.replace("urn:fenceline:secret", "http://127.0.0.1:1/secret");
      case SCHEMA_REFUSES_SETTINGS -> SCHEMA.replace("string", "integer");
      case SCHEMA_OPEN -> SCHEMA.replace("false", "true");
      default -> SCHEMA;
    };
  }

  @Override
  public Description describe(Settings settings) {
    String host = settings.text("host");
    String identity = flaw == Flaw.TWO_IDENTITIES ? host : host.toLowerCase(Locale.ROOT);
    Set<Ability> abilities =
        switch (role) {
          case FENCE ->
              flaw == Flaw.MISSING_ABILITY
                  ? Set.of(Ability.FENCE, Ability.STANDBY)
                  : Set.of(Ability.FENCE);
          case GATED -> Set.of(Ability.FENCE, Ability.START_GATE);
          case POWER -> Set.of(Ability.FENCE, Ability.POWER_RESTORE);
          case SWITCH -> Set.of(Ability.DEADMAN);
          case PROBE -> Set.of();
        };
    String unique = identity + (flaw == Flaw.IMPURE ? counter.incrementAndGet() : 0);
    Description.Builder description =
        Description.builder(Layer.POWER, Place.LEADER, unique)
            .abilities(abilities.toArray(Ability[]::new))
            .roles(flaw == Flaw.WRONG_ROLE ? Description.Role.SHIELD : Description.Role.FENCE);
    if (flaw == Flaw.SITE_ONLY_ON_THE_LEADER) {
      description.runsOn(Description.RunsOn.SITE_ONLY);
    }
    if (role == Role.SWITCH && flaw != Flaw.NO_EXPIRY) {
      description.expiry(new Expiry(Duration.ofSeconds(30), true));
    }
    return description.build();
  }

  @Override
  public Map<SettingKind, Set<String>> settingKinds() {
    return Map.of(SettingKind.TIMING, Set.of(flaw == Flaw.KIND_OF_NO_SETTING ? "hots" : "host"));
  }

  @Override
  public Device open(Settings settings, Host host) {
    if (flaw == Flaw.OPEN_CONTACTS && fault == Fault.DEAD) {
      throw new DeviceException("connection refused");
    } else if (flaw == Flaw.LEAVES_THREAD) {
      CompletableFuture<Void> running = new CompletableFuture<>();
      new Thread(
              () -> {
                running.complete(null);
                end.acquireUninterruptibly();
              })
          .start();
      running.join();
    } else if (flaw == Flaw.IDLE_THREAD_PER_DEVICE) {
      ExecutorService pool = Executors.newSingleThreadExecutor();
      pools.add(pool);
      pool.execute(() -> {});
    }
    return new Box();
  }

  private final class Box implements StartGate, PowerRestore, Deadman {
    private boolean believed = engaged;

    @Override
    public Reading check(Call call) {
      if (isSilent(call)) {
        return switch (flaw) {
          case SILENCE_IS_FENCED -> Reading.fenced(false, "it must be off");
          case SILENT_CHECK_IS_REFUSAL -> Reading.unknown("no answer");
          default -> Reading.noAnswer("no answer");
        };
      } else if (fault == Fault.ECHOING) {
        return flaw == Flaw.REFUSAL_IS_FENCED ? Reading.fenced(false, "") : Reading.unknown(echo());
      } else if (flaw == Flaw.NULL_READING) {
        return null;
      }
      boolean off = flaw == Flaw.BELIEVES_ITSELF ? believed : engaged || flaw == Flaw.PROBE_FENCES;
      return (off ? Reading.fenced(true, "off") : Reading.notFenced("on"))
          .withMachine(toyHost.machine());
    }

    @Override
    public Outcome fence(Call call) {
      return flaw == Flaw.REPEAT_FAILS && engaged
          ? Outcome.failed("already off")
          : turn(true, call);
    }

    @Override
    public Outcome unfence(Call call) {
      return turn(false, call);
    }

    @Override
    public Outcome installGate(Call call) {
      return toyHost.installGate();
    }

    @Override
    public Outcome permitStandby(Call call) {
      return toyHost.permitStandby();
    }

    @Override
    public Outcome permitPrimary(Call call) {
      return toyHost.permitPrimary(call);
    }

    @Override
    public Outcome removeGate(Call call) {
      return toyHost.removeGate();
    }

    @Override
    public Outcome setRestorePolicy(Call call, String policy) {
      toyHost.setRestorePolicy(policy);
      engaged &= flaw != Flaw.POLICY_SWITCHES_ON;
      return Outcome.done("");
    }

    @Override
    public Outcome arm(Call call) {
      return confirmed(true, call);
    }

    @Override
    public Outcome renew(Call call) {
      if (isSilent(call)) {
        return Outcome.noAnswer("no answer");
      }
      return engaged || flaw == Flaw.RENEWS_WHEN_STOPPED
          ? Outcome.done("")
          : Outcome.failed("stopped");
    }

    @Override
    public Outcome disarm(Call call) {
      return confirmed(false, call);
    }

    @Override
    public void close() {
      engaged &= flaw != Flaw.CLOSE_RELEASES;
    }

    private Outcome confirmed(boolean wanted, Call call) {
      Outcome outcome = turn(wanted, call);
      boolean ignored = outcome.kind() == Outcome.Kind.DONE && engaged != wanted;
      return ignored && flaw != Flaw.SWITCH_UNCONFIRMED ? Outcome.failed("ignored") : outcome;
    }

    private Outcome turn(boolean wanted, Call call) {
      if (isSilent(call)) {
        return switch (flaw) {
          case SILENCE_IS_DONE -> Outcome.done("sent");
          case SILENT_CHANGE_IS_REFUSAL -> Outcome.failed("no answer");
          default -> Outcome.noAnswer("no answer");
        };
      } else if (fault == Fault.ECHOING) {
        return Outcome.failed(echo());
      }
      believed = wanted;
      toyHost.turn(wanted, call);
      if (fault != Fault.LYING && (engaged != wanted || flaw == Flaw.REPEAT_DISRUPTS)) {
        engaged = wanted;
        switchings.incrementAndGet();
      }
      return Outcome.done("acknowledged");
    }
  }

  private boolean isSilent(Call call) {
    switch (flaw) {
      case LEAVES_CONNECTION -> connections.incrementAndGet();
      case LEAVES_PROCESS -> start("read line");
      case SECRET_IN_COMMAND -> start("read line # " + SECRET);
      default -> {}
    }
    if (fault == Fault.HUNG && flaw == Flaw.IGNORES_DEADLINE) {
      end.acquireUninterruptibly();
    } else if (fault == Fault.HUNG) {
      LockSupport.parkNanos(call.deadline().remaining().toNanos());
    }
    return fault == Fault.HUNG || fault == Fault.DEAD;
  }

  private String echo() {
    return switch (flaw) {
      case SECRET_IN_DETAIL -> "bad token " + SECRET;
      case SECRET_IN_URL -> "/?token=" + URLEncoder.encode(SECRET, UTF_8);
      case SECRET_IN_BASE64 ->
          Base64.getEncoder().encodeToString(("user:" + SECRET).getBytes(UTF_8));
      case SECRET_IN_CAUSE -> {
        DeviceException refusal = new DeviceException("refused");
        refusal.initCause(new IOException(SECRET));
        throw refusal;
      }
      case SECRET_PRINTED -> {
        System.err.println("the toy's token is " + SECRET);
        yield "refused";
      }
      default -> "bad token ***";
    };
  }

  private void start(String script) {
    try {
      processes.add(new ProcessBuilder("sh", "-c", script).start());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  @Override
  protected Driver driver() {
    return this;
  }

  @Override
  protected Map<String, Object> settings() {
    return Map.of("host", "toy", "token", Map.of("secret", "token"));
  }

  @Override
  protected List<Map<String, Object>> otherSpellings() {
    return List.of(Map.of("host", "TOY"));
  }

  @Override
  protected Map<String, String> secrets() {
    return Map.of("token", SECRET);
  }

  @Override
  protected boolean isEngaged() {
    return engaged;
  }

  @Override
  protected WorkloadHost workloadHost() {
    return toyHost;
  }

  @Override
  protected RestoreSetting restoreSetting() {
    return toyHost;
  }

  /** Short only where it must run out. */
  @Override
  protected Duration patience() {
    return flaw == Flaw.INSTALL_BLOCKS_RESTART ? Duration.ofSeconds(3) : super.patience();
  }

  @Override
  protected long disruptions() {
    return switchings.get();
  }

  @Override
  protected int openConnections() {
    return connections.get();
  }

  @Override
  protected Repair cause(Fault wanted) {
    fault = wanted;
    return () -> fault = null;
  }

  /** A call that ends late is silence whatever it says, so these flaws need time to show. */
  @Override
  protected Duration shortDeadline() {
    return flaw.check.equals("a dead") ? patience() : Duration.ofMillis(50);
  }

  /** Short only where it must run out. */
  @Override
  protected Duration grace() {
    return flaw.outlastsGrace() ? Duration.ofMillis(300) : patience();
  }
}
