package io.fenceline.drivers.ipmi;

import static io.fenceline.drivers.TestHost.call;
import static org.assertj.core.api.Assertions.assertThat;

import io.fenceline.driver.Deadline;
import io.fenceline.driver.DeviceException;
import io.fenceline.driver.FenceState;
import io.fenceline.driver.Machine;
import io.fenceline.driver.Outcome;
import io.fenceline.driver.Reading;
import io.fenceline.driver.Settings;
import io.fenceline.drivers.ipmi.IpmiTransport.BmcBusyException;
import io.fenceline.drivers.ipmi.Ipmitool.IpmitoolError;
import io.fenceline.drivers.support.TransientDeviceException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What ipmi_sim cannot play: restore policies, and BMCs that are busy or odd. */
class IpmiDeviceTest {
  private static final int ON_AND_ALWAYS_ON = 0x41;
  private static final String GUID = "4c4c4544-0042-3510-8052-b4c04f4e3732";

  private final ScriptedBmc bmc = new ScriptedBmc();
  private final IpmiDevice device = new IpmiDevice(new Settings(Map.of()), bmc);

  @ParameterizedTest
  @CsvSource({
    "0x00, false, true, always-off",
    "0x20, false, false, previous",
    "0x20, true, true, previous",
    "0x40, true, false, always-on",
    "0x60, true, false, unknown"
  })
  void offIsDurableOnlyIfItStaysOff(int status, boolean optIn, boolean durable, String policy) {
    bmc.status = status;
    Settings settings = new Settings(Map.of("last_state_is_durable", optIn));
    assertThat(new IpmiDevice(settings, bmc).check(call()).withMachine(null))
        .isEqualTo(Reading.fenced(durable, "power is off; the restore policy is " + policy));
  }

  @Test
  void aFenceCutsThePowerAndThenSetsThePolicy() {
    assertThat(device.fence(call()).detail()).endsWith("set to always-off");
    assertThat(bmc.changes)
        .containsExactly(IpmiTransport.Request.POWER_OFF, IpmiTransport.Request.STAY_OFF);
    assertThat(device.check(call()).durable()).isTrue();
  }

  @Test
  void aRefusedPolicyLeavesATransientFence() {
    bmc.refusesPolicy = true;
    assertThat(device.fence(call()))
        .isEqualTo(Outcome.done("powered off; the restore policy could not be set: invalid"));
    assertThat(device.check(call()).state()).isEqualTo(FenceState.FENCED);
    assertThat(device.check(call()).durable()).isFalse();
  }

  @Test
  void aBusyBmcIsAskedAgain() {
    bmc.busyAnswers = 2;
    assertThat(device.fence(call()).kind()).isEqualTo(Outcome.Kind.DONE);
    assertThat(bmc.changes).filteredOn(IpmiTransport.Request.POWER_OFF::equals).hasSize(3);
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 2, 3})
  void aBmcWithNoFreeSessionAtAnyStepIsAskedAgain(int failingRequest) {
    AtomicInteger requests = new AtomicInteger();
    IpmiTransport crowded =
        (request, deadline) -> {
          if (requests.incrementAndGet() == failingRequest) {
            throw new TransientDeviceException("insufficient resources for session");
          }
          return bmc.send(request, deadline);
        };
    assertThat(new IpmiDevice(new Settings(Map.of()), crowded).fence(call()).kind())
        .isEqualTo(Outcome.Kind.DONE);
    assertThat(bmc.changes).containsOnlyOnce(IpmiTransport.Request.POWER_OFF);
  }

  @Test
  void oneThatStaysBusyFailsWithItsAnswer() {
    bmc.busyAnswers = Integer.MAX_VALUE;
    assertThat(device.fence(call(Duration.ofMillis(300))))
        .isEqualTo(Outcome.failed("the BMC still reports power on: busy"));
  }

  @Test
  void anEmptyReplyIsNotOff() {
    assertThat(
            new IpmiDevice(new Settings(Map.of()), (request, deadline) -> new byte[1])
                .check(call()))
        .isEqualTo(Reading.unknown("the BMC's chassis status has only 1 bytes"));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      NO_ANSWER | Could not open socket!
      NO_ANSWER | Address lookup for bmc.example.com failed
      NO_ANSWER | > Error: no response from RAKP 1 message
      NO_ANSWER | Unable to send RAW command (channel=0x0 netfn=0x0 lun=0x0 cmd=0x1)
      BUSY      | Unable to send RAW command (channel=0x0 netfn=0x0 lun=0x0 cmd=0x2 rsp=0xd5): no
      PRIVILEGE | Unable to send RAW command (channel=0x0 netfn=0x0 lun=0x0 cmd=0x2 rsp=0xd4): no
      PRIVILEGE | Set Session Privilege Level to OPERATOR failed: Unknown (0x80)
      OTHER     | Unable to send RAW command (channel=0x0 netfn=0x0 lun=0x0 cmd=0x6 rsp=0xc1): no
      OTHER     | RAKP 2 message indicates an error : illegal parameter
      TRANSIENT | Error in open session response message : insufficient resources for session
      TRANSIENT | RAKP 2 message indicates an error : insufficient resources for session
      TRANSIENT | Set Session Privilege Level to OPERATOR failed: Node busy
      TRANSIENT | Unable to send RAW command (channel=0x0 netfn=0x0 lun=0x0 cmd=0x1 rsp=0xd2): no
      OTHER     | something new
      """)
  void silenceIsToldFromRefusal(IpmitoolError.Kind kind, String line) {
    assertThat(IpmitoolError.parse("Loading IANA PEN Registry...\n" + line + "\n").kind())
        .isEqualTo(kind);
  }

  @Test
  void spellingsOfOneBmcAreOneDevice() {
    assertThat(identity(Map.of("host", "BMC1.example.com.")))
        .isEqualTo(identity(Map.of("host", "bmc1.example.com", "port", 623)))
        .isNotEqualTo(identity(Map.of("host", "bmc1.example.com", "port", 624)));
    assertThat(identity(Map.of("host", "2001:DB8::1")))
        .isEqualTo(identity(Map.of("host", "2001:db8:0::0001")));
  }

  @ParameterizedTest
  @CsvSource({"0x01,", "0x21, previous", "0x41, always-on", "0x40, always-on", "0x61,"})
  void aReadingHasTheMachineAndAPolicyThatStartsIt(int status, String policy) {
    bmc.status = status;
    assertThat(device.check(call()).machine()).isEqualTo(new Machine(GUID, null, policy));
  }

  @ParameterizedTest
  @ValueSource(ints = {0x21, 0x41})
  void thePolicyFromBeforeAFenceIsSetBack(int status) {
    bmc.status = status;
    String policy = device.check(call()).machine().restorePolicy();
    device.fence(call());
    assertThat(device.setRestorePolicy(call(), policy).detail()).contains("may be fenced");
    assertThat(device.check(call()).durable()).isTrue();
    device.unfence(call());
    bmc.changes.clear();

    assertThat(device.setRestorePolicy(call(), policy).kind()).isEqualTo(Outcome.Kind.DONE);
    assertThat(device.setRestorePolicy(call(), policy).kind()).isEqualTo(Outcome.Kind.DONE);
    assertThat(bmc.status).isEqualTo(status);
    assertThat(bmc.changes).hasSize(1);
  }

  @Test
  void aPolicyThatIsIgnoredOrUnknownIsAFailure() {
    bmc.ignoresPolicy = true;
    assertThat(device.setRestorePolicy(call(), "previous").detail()).contains("still always-on");
    assertThat(device.setRestorePolicy(call(), "unknown").kind()).isEqualTo(Outcome.Kind.FAILED);
    assertThat(bmc.changes).hasSize(1);
  }

  @Test
  void neitherAFenceNorItsReadBackAsksForTheGuid() {
    device.check(call());
    device.fence(call());
    assertThat(device.check(call()).machine().uuid()).isEqualTo(GUID);
    assertThat(bmc.guidReads).isEqualTo(1);
    device.check(call());
    assertThat(bmc.guidReads).isEqualTo(2);
  }

  @Test
  void aBmcWithNoGuidIsStillReadAndIsNotTakenForTheLastOne() {
    device.check(call());
    bmc.guid = new byte[0];
    assertThat(device.check(call()))
        .isEqualTo(
            Reading.notFenced("power is on").withMachine(new Machine(null, null, "always-on")));
  }

  private static String identity(Map<String, Object> with) {
    return new IpmiDriver().describe(new Settings(with)).identity();
  }

  private static final class ScriptedBmc implements IpmiTransport {
    final List<Request> changes = new ArrayList<>();
    int status = ON_AND_ALWAYS_ON;
    int busyAnswers;
    boolean refusesPolicy;
    boolean ignoresPolicy;
    byte[] guid = HexFormat.of().parseHex("44454c4c420010358052b4c04f4e3732");
    int guidReads;

    @Override
    public byte[] send(Request request, Deadline deadline) {
      if (request.equals(Request.CHASSIS_STATUS)) {
        return new byte[] {(byte) status, 0, 0};
      }
      if (request.equals(Request.SYSTEM_GUID)) {
        guidReads++;
        return guid;
      }
      changes.add(request);
      if (busyAnswers-- > 0) {
        throw new BmcBusyException("busy");
      }
      if (request.equals(Request.STAY_OFF) && refusesPolicy) {
        throw new DeviceException("invalid");
      }
      int value = Integer.decode(request.bytes().substring("0x00 0x06 ".length()));
      if (request.bytes().startsWith("0x00 0x02")) {
        status = (status & ~1) | value;
      } else if (!ignoresPolicy) {
        status = (status & ~0x60) | (value << 5);
      }
      return new byte[0];
    }
  }
}
