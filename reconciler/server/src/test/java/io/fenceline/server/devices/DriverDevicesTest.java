package io.fenceline.server.devices;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.fenceline.driver.Ability;
import io.fenceline.driver.Call;
import io.fenceline.driver.Deadman;
import io.fenceline.driver.Description;
import io.fenceline.driver.Device;
import io.fenceline.driver.DeviceException;
import io.fenceline.driver.DrillCheck;
import io.fenceline.driver.Drillable;
import io.fenceline.driver.Driver;
import io.fenceline.driver.Fence;
import io.fenceline.driver.FenceState;
import io.fenceline.driver.HoldableRoute;
import io.fenceline.driver.Host;
import io.fenceline.driver.Layer;
import io.fenceline.driver.Machine;
import io.fenceline.driver.Outcome;
import io.fenceline.driver.Place;
import io.fenceline.driver.PowerRestore;
import io.fenceline.driver.Readiness;
import io.fenceline.driver.ReadinessSource;
import io.fenceline.driver.Reading;
import io.fenceline.driver.Replication;
import io.fenceline.driver.ReplicationUpkeep;
import io.fenceline.driver.Restartable;
import io.fenceline.driver.Settings;
import io.fenceline.driver.SiteRoute;
import io.fenceline.driver.Standby;
import io.fenceline.driver.StandbyStart;
import io.fenceline.driver.StartGate;
import io.fenceline.driver.Switchover;
import io.fenceline.driver.SynchronousCommit;
import io.fenceline.engine.port.Devices;
import io.fenceline.model.call.CallResult;
import io.fenceline.model.plan.Generation;
import io.fenceline.model.plan.PlanName;
import io.fenceline.model.plan.SiteName;
import io.fenceline.model.plan.Target;
import io.fenceline.model.plan.TargetName;
import io.fenceline.model.state.Action;
import io.fenceline.model.state.Tick;
import java.io.IOException;
import java.lang.reflect.Proxy;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;

@Timeout(120)
class DriverDevicesTest {
  private static final Duration AMPLE = Duration.ofMinutes(10);

  @TempDir Path secrets;
  private final CountDownLatch release = new CountDownLatch(1);
  private final Semaphore entered = new Semaphore(0);
  private final AtomicInteger fences = new AtomicInteger();
  private volatile BiFunction<Call, Host, Reading> onCheck =
      (call, host) -> Reading.notFenced("on");
  private volatile Runnable onFence = () -> {};
  private volatile Function<Host, Device> onOpen = ScriptedDevice::new;
  private DriverDevices devices;

  @BeforeEach
  void open() {
    devices =
        new DriverDevices(
            List.of(new ScriptedDriver()),
            new DirectoryHost(secrets, null, null),
            new CallPool.Limits(4, 2, 2, 32),
            new CallPool.Limits(4, 2, 2, 32),
            16);
  }

  @AfterEach
  void close() {
    release.countDown();
    devices.close();
  }

  @Test
  void aSharedDeviceIsOpenedOnceForAllItsPlans() {
    AtomicInteger opened = new AtomicInteger();
    onOpen =
        host -> {
          opened.incrementAndGet();
          return new ScriptedDevice(host);
        };
    perform("erp", Action.ARM, AMPLE, "dog").join();
    perform("crm", Action.RENEW, AMPLE, "dog").join();
    assertThat(opened).hasValue(1);
    perform("crm", Action.RENEW, AMPLE, "another").join();
    assertThat(opened).hasValue(2);
  }

  @Test
  void aReadingArrivesWholeButForPlaceholders() {
    Reading primary = Reading.primary("on");
    onCheck = (call, host) -> primary.withMachine(new Machine("0", "CZ20000001", "always-on"));
    assertThat(perform("erp", Action.CHECK, AMPLE).join().reading())
        .isEqualTo(primary.withMachine(new Machine(null, "CZ20000001", "always-on")));
  }

  @Test
  void aMissingSecretOrProgramOrABrokenDriverIsNoOutage() {
    assertThat(qualifierOf(host -> host.secret("gone"))).isEqualTo(Reading.Qualifier.MISCONFIGURED);
    assertThat(qualifierOf(host -> host.program("gone")))
        .isEqualTo(Reading.Qualifier.MISCONFIGURED);
    assertThat(qualifierOf(host -> List.of().get(0))).isEqualTo(Reading.Qualifier.MISCONFIGURED);
    assertThat(
            qualifierOf(
                host -> {
                  throw new DeviceException("it crashed");
                }))
        .isNull();
  }

  private Reading.Qualifier qualifierOf(Function<Host, Object> failingStep) {
    onCheck = (call, host) -> Reading.notFenced(failingStep.apply(host).toString());
    return perform("erp", Action.CHECK, AMPLE).join().reading().qualifier();
  }

  @Test
  void aHungDeviceDelaysNoOtherPlan() {
    onCheck = (call, host) -> call.plan().equals("hung") ? hang() : Reading.notFenced("on");
    var hung = IntStream.range(0, 10).mapToObj(i -> perform("hung", Action.CHECK, AMPLE)).toList();
    entered.acquireUninterruptibly(2);
    assertThat(perform("other", Action.CHECK, AMPLE).join().reading().detail()).isEqualTo("on");
    assertThat(hung).noneMatch(CompletableFuture::isDone);
  }

  @Test
  void whatAFailoverWaitsForPassesRoutineChecksThatHoldEveryThread() {
    onCheck = (call, host) -> call.plan().equals("urgent") ? Reading.fenced(true, "off") : hang();
    var hung = IntStream.range(0, 8).mapToObj(i -> perform("p" + i, Action.CHECK, AMPLE)).toList();
    entered.acquireUninterruptibly(4);
    assertThat(perform("urgent", Action.CHECK, AMPLE).join().reading().durable()).isTrue();
    assertThat(perform("urgent", Action.READINESS, AMPLE).join().readiness().detail())
        .contains("does not support");
    assertThat(perform("urgent", Action.FENCE, AMPLE).join().outcome().kind())
        .isEqualTo(Outcome.Kind.DONE);
    assertThat(perform("urgent", Action.CHECK, AMPLE).join().reading().durable()).isTrue();
    assertThat(hung).noneMatch(CompletableFuture::isDone);
  }

  @ParameterizedTest
  @EnumSource(names = {"ARM", "RENEW", "DISARM"})
  void aSwitchPassesFencesAndChecksThatHoldEveryThread(Action action) {
    onCheck = (call, host) -> hang();
    onFence = this::hang;
    var hung =
        IntStream.range(0, 16)
            .mapToObj(i -> perform("p" + i / 4, i % 2 == 0 ? Action.FENCE : Action.CHECK, AMPLE))
            .toList();
    entered.acquireUninterruptibly(8);
    assertThat(perform("p0", action, AMPLE).join().outcome())
        .isEqualTo(Outcome.done(action.name()));
    assertThat(hung).noneMatch(CompletableFuture::isDone);
  }

  @Test
  void aCallPastItsDeadlineIsInterruptedAndReadsAsSilence() {
    onCheck = (call, host) -> hang();
    Reading reading = perform("p", Action.CHECK, Duration.ofMillis(200)).join().reading();
    assertThat(reading.state()).isEqualTo(FenceState.UNKNOWN);
    assertThat(reading.answered()).isFalse();
  }

  @Test
  void aChangeWhoseTimeHasRunOutIsNeverMade() {
    assertThat(perform("p", Action.FENCE, Duration.ZERO).join().wentUnanswered()).isTrue();
    assertThat(fences).hasValue(0);
  }

  @Test
  void pastTheBoundOnWaitingACallIsRefusedAtOnce() {
    onCheck = (call, host) -> hang();
    var calls = IntStream.range(0, 35).mapToObj(i -> perform("p", Action.CHECK, AMPLE)).toList();
    assertThat(calls.subList(0, 34)).noneMatch(CompletableFuture::isDone);
    assertThat(calls.get(34).join().reading().detail()).contains("too many calls");
  }

  @Test
  void aSecretIsReadAtEachCallAndShowsInNoDetail() throws IOException {
    List<String> used = new CopyOnWriteArrayList<>();
    onCheck =
        (call, host) -> {
          used.add(host.secret("bmc"));
          throw new DeviceException("rejected " + used + "\n\u001b[0m");
        };
    Files.writeString(secrets.resolve("bmc"), "\uFEFFfirst-one\r\n");
    assertThat(detailOfCheck()).isEqualTo("rejected [***] [0m");
    Files.writeString(secrets.resolve("bmc"), "rotated");
    assertThat(detailOfCheck()).isEqualTo("rejected [***, ***] [0m");
    assertThat(used).containsExactly("first-one", "rotated");
  }

  @Test
  void cuttingALongDetailLeavesNoHalfOfASecret() throws IOException {
    Files.writeString(secrets.resolve("bmc"), "correct-horse-battery");
    onCheck =
        (call, host) ->
            Reading.unknown("x".repeat(245) + (host.secret("bmc") + "y".repeat(130)).repeat(2));
    assertThat(detailOfCheck())
        .hasSizeLessThanOrEqualTo(SecretRedactor.MAX_DETAIL_CHARS)
        .doesNotContain("correct", "battery");
  }

  @Test
  void aLongDetailKeepsWhatWasTriedAndWhyItFailed() {
    onCheck =
        (call, host) ->
            Reading.unknown("db check exited 1: " + "waiting\n".repeat(99) + "the disk is full");
    assertThat(detailOfCheck())
        .hasSizeLessThanOrEqualTo(SecretRedactor.MAX_DETAIL_CHARS)
        .startsWith("db check exited 1: ")
        .endsWith("the disk is full");
  }

  @Test
  void aDriverThatBreaksCostsOneCallAndItsMessageIsNotShown() {
    onCheck =
        (call, host) -> {
          throw new NoClassDefFoundError("password=hunter2");
        };
    assertThat(detailOfCheck()).contains("NoClassDefFoundError").doesNotContain("hunter2");
  }

  static Stream<Supplier<Reading>> brokenChecks() {
    return Stream.of(
        () -> null,
        () -> new Reading(null, false, true, "no state"),
        DriverDevicesTest::recurse,
        () -> {
          throw new OutOfMemoryError();
        },
        () -> {
          throw new DeviceException("") {
            @Override
            public String getMessage() {
              throw new IllegalStateException();
            }
          };
        });
  }

  private static Reading recurse() {
    return Stream.generate(DriverDevicesTest::recurse).findFirst().orElseThrow();
  }

  @ParameterizedTest
  @MethodSource("brokenChecks")
  void aBrokenCheckIsUnknownAndTheNextOneIsMade(Supplier<Reading> check) {
    onCheck = (call, host) -> check.get();
    Reading reading = perform("p", Action.CHECK, AMPLE).join().reading();
    assertThat(reading.state()).isEqualTo(FenceState.UNKNOWN);
    assertThat(reading.detail()).contains("driver failed with");
    onCheck = (call, host) -> Reading.notFenced("on");
    assertThat(detailOfCheck()).isEqualTo("on");
  }

  /** No driver method stands for the actions that are left out. */
  @ParameterizedTest
  @EnumSource(
      names = {"LAST_IN_STEP", "WATCH_COMMITS", "WATCH_ROUTE", "WATCH_DRILL"},
      mode = EnumSource.Mode.EXCLUDE)
  void aNullIsNeverASuccess(Action action) {
    onOpen = host -> null;
    assertThat(perform("p", action, AMPLE).join().toString()).contains("driver failed with");
    onOpen = host -> answering(method -> null);
    assertThat(perform("p", action, AMPLE).join().toString()).contains("driver failed with");
  }

  @Test
  void nonsenseReachesNeitherADecisionNorTheStore() {
    Map<String, Object> answers =
        Map.of(
            "check", Reading.notFenced("x ".repeat(4 << 20)),
            "fence", new Outcome(null, "no kind"),
            "unfence", Outcome.done(null),
            "arm", Outcome.done("half \uD83D a pair"),
            "readiness", new Readiness(true, -1L, "ahead of the owner"),
            "position", Optional.of("x".repeat(1 << 20)));
    onOpen = host -> answering(answers::get);
    assertThat(detailOfCheck()).contains("too many to show");
    assertThat(outcomeOf("p", Action.FENCE).kind()).isEqualTo(Outcome.Kind.FAILED);
    assertThat(outcomeOf("p", Action.UNFENCE)).isEqualTo(Outcome.done(""));
    assertThat(outcomeOf("p", Action.ARM)).isEqualTo(Outcome.done("half a pair"));
    assertThat(perform("p", Action.READINESS, AMPLE).join().readiness().ready()).isFalse();
    CallResult position = perform("p", Action.POSITION, AMPLE).join();
    assertThat(position.outcome().kind()).isEqualTo(Outcome.Kind.FAILED);
    assertThat(position.value()).isNull();
  }

  @Test
  void anOpenThatThrowsIsTriedAgain() {
    onOpen =
        host -> {
          throw new ExceptionInInitializerError("password=hunter2");
        };
    assertThat(detailOfCheck()).contains("ExceptionInInitializerError").doesNotContain("hunter2");
    onOpen = ScriptedDevice::new;
    assertThat(detailOfCheck()).isEqualTo("on");
  }

  @Test
  void aCallBehindAnOpenThatHangsEndsAtItsDeadline() {
    onOpen =
        host -> {
          ignoreInterrupts();
          return new ScriptedDevice(host);
        };
    var opening = perform("p", Action.CHECK, AMPLE);
    entered.acquireUninterruptibly();
    assertThat(perform("p", Action.FENCE, Duration.ofMillis(200)).join().wentUnanswered()).isTrue();
    onOpen = ScriptedDevice::new;
    assertThat(outcomeOf("other", Action.FENCE).kind()).isEqualTo(Outcome.Kind.DONE);
    assertThat(opening).isNotDone();
  }

  @Test
  void aCloseThatHangsOrThrowsKeepsNoOtherDeviceOpen() {
    AtomicInteger closes = new AtomicInteger();
    onOpen =
        host ->
            answering(
                method -> {
                  if (method.equals("close") && closes.incrementAndGet() == 1) {
                    ignoreInterrupts();
                  } else if (method.equals("close")) {
                    throw new NoClassDefFoundError();
                  }
                  return Outcome.done("");
                });
    // Four more than are kept open.
    IntStream.range(0, 20).forEach(i -> outcomeOf("p" + i, Action.FENCE));
    await().atMost(AMPLE).until(() -> closes.get() == 4);
  }

  @Test
  void callsThatNeverReturnGiveUpTheirPlaceAndDelayNoOtherTarget() {
    onCheck =
        (call, host) -> call.plan().equals("other") ? Reading.notFenced("on") : ignoreInterrupts();
    // As many as the lane has threads. On a busy machine, one may run out of time unstarted.
    List<CompletableFuture<CallResult>> calls = new ArrayList<>();
    for (String plan : List.of("a", "a", "b", "b")) {
      do {
        calls.add(perform(plan, Action.CHECK, Duration.ofMillis(300)));
        await()
            .atMost(AMPLE)
            .until(() -> entered.availablePermits() > 0 || calls.get(calls.size() - 1).isDone());
      } while (!entered.tryAcquire());
    }
    assertThat(perform("other", Action.CHECK, AMPLE).join().reading().detail()).isEqualTo("on");
    Supplier<String> next = () -> perform("a", Action.CHECK, AMPLE).join().reading().detail();
    onCheck = (call, host) -> Reading.notFenced("made");
    await().atMost(AMPLE).until(() -> next.get().contains("has not returned from earlier calls"));
    assertThat(outcomeOf("a", Action.FENCE).kind()).isEqualTo(Outcome.Kind.DONE);

    release.countDown();
    calls.forEach(CompletableFuture::join);
    await().atMost(AMPLE).until(() -> next.get().equals("made"));
  }

  @Test
  void whatIsMissingFromTheHostIsNamedWithItsFlag() {
    Host host = new DirectoryHost(secrets, null, null);
    assertThatThrownBy(() -> host.secret("bmc")).hasMessageContainingAll("bmc", "--secrets-dir");
    assertThatThrownBy(() -> host.secret("sub/bmc")).hasMessageContaining("plain file name");
    assertThatThrownBy(() -> host.program("db")).hasMessageContaining("without --exec-dir");
  }

  @Test
  void anAbilityThatTheDeviceLacksIsUnsupported() {
    assertThat(perform("p", Action.PROGRESS, AMPLE).join().outcome().kind())
        .isEqualTo(Outcome.Kind.UNSUPPORTED);
  }

  private String detailOfCheck() {
    return perform("p", Action.CHECK, AMPLE).join().reading().detail();
  }

  private Outcome outcomeOf(String plan, Action action) {
    return perform(plan, action, AMPLE).join().outcome();
  }

  /** A device with every ability, which answers by the method's name. */
  private static Device answering(Function<String, Object> answer) {
    return (Device)
        Proxy.newProxyInstance(
            Device.class.getClassLoader(),
            new Class<?>[] {
              Fence.class,
              Standby.class,
              ReadinessSource.class,
              Replication.class,
              StartGate.class,
              PowerRestore.class,
              Deadman.class,
              StandbyStart.class,
              Restartable.class,
              HoldableRoute.class,
              SiteRoute.class,
              SynchronousCommit.class,
              ReplicationUpkeep.class,
              Switchover.class,
              Drillable.class
            },
            (proxy, method, arguments) -> answer.apply(method.getName()));
  }

  private Reading ignoreInterrupts() {
    entered.release();
    while (release.getCount() > 0) {
      try {
        release.await();
      } catch (InterruptedException ignored) {
        // As a careless driver would.
      }
    }
    return Reading.notFenced("released");
  }

  private Reading hang() {
    entered.release();
    try {
      release.await();
      return Reading.notFenced("released");
    } catch (InterruptedException e) {
      throw new DeviceException("interrupted");
    }
  }

  private CompletableFuture<CallResult> perform(String plan, Action action, Duration timeout) {
    return perform(plan, action, timeout, null);
  }

  private CompletableFuture<CallResult> perform(
      String plan, Action action, Duration timeout, String shared) {
    Target target =
        new Target(
            new TargetName("host"),
            Target.Role.FENCE,
            "scripted",
            new Settings(Map.of()),
            Layer.POWER,
            3,
            true,
            Place.LEADER,
            Place.LEADER,
            timeout,
            shared == null ? plan : shared,
            Set.of(Ability.FENCE),
            Set.of(),
            Map.of(),
            null,
            null,
            shared);
    return devices.perform(
        new Devices.Task(
            new PlanName(plan),
            new SiteName("dc1"),
            target,
            action,
            new Generation(1),
            Tick.ZERO,
            timeout,
            null,
            null,
            "argument",
            false,
            false,
            !plan.equals("urgent"),
            () -> false,
            null,
            null,
            new Devices.DrillCall(
                new DrillCheck("one", null, null, "program", List.of(), timeout, null),
                (done, total) -> {},
                new CompletableFuture<>())));
  }

  private final class ScriptedDriver implements Driver {
    @Override
    public String name() {
      return "scripted";
    }

    @Override
    public String schema() {
      return "{}";
    }

    @Override
    public Description describe(Settings settings) {
      return new Description(Layer.POWER, Place.LEADER, name(), false, Set.of(), Set.of());
    }

    @Override
    public Device open(Settings settings, Host host) {
      return onOpen.apply(host);
    }
  }

  private final class ScriptedDevice implements Fence, Deadman {
    private final Host host;

    ScriptedDevice(Host host) {
      this.host = host;
    }

    @Override
    public Outcome arm(Call call) {
      return Outcome.done("ARM");
    }

    @Override
    public Outcome renew(Call call) {
      return Outcome.done("RENEW");
    }

    @Override
    public Outcome disarm(Call call) {
      return Outcome.done("DISARM");
    }

    @Override
    public Reading check(Call call) {
      return onCheck.apply(call, host);
    }

    @Override
    public Outcome fence(Call call) {
      onFence.run();
      return Outcome.done("fence " + fences.incrementAndGet());
    }

    @Override
    public Outcome unfence(Call call) {
      return Outcome.done("");
    }
  }
}
