package io.fenceline.lab.sites;

import static org.assertj.core.api.Assertions.assertThat;

import io.fenceline.testkit.netns.IpmiSim;
import io.fenceline.testkit.postgres.WritingClient;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** The faults do what the scenarios rely on. No node runs. */
class LabTest {
  @AutoClose private final Lab lab = new Lab();
  private Site dc1;
  private Site dc2;

  @Test
  void faultsAreWhatTheyClaim() {
    lab.build(2);
    dc1 = lab.site(1);
    dc2 = lab.site(2);
    mutingCutsOneWay();
    aFlakyBmcAlternates();
    theBmcCutsThePowerAndOnlyTheDiskSurvives();
  }

  private void mutingCutsOneWay() {
    for (Site site : List.of(dc1, dc2)) {
      site.host
          .machine()
          .nft(
              "table ip t { chain c { type filter hook input priority 0; udp dport 9 counter; }; }");
    }
    Network.Fault mute = lab.network.dropOutgoing(dc1.subnet());
    dc1.host.machine().run("bash", "-c", "echo >/dev/udp/" + dc2.db().address() + "/9");
    dc2.host.machine().run("bash", "-c", "echo >/dev/udp/" + dc1.db().address() + "/9");
    lab.nodes.await("dc1 to hear", () -> dc1.firewall().contains("packets 1 "));
    assertThat(dc2.firewall()).contains("packets 0 ");
    mute.heal();
  }

  private void aFlakyBmcAlternates() {
    Network.Fault flaky = lab.network.answerEveryOther(dc1.bmcAddress());
    assertThat(Stream.generate(() -> askBmc("status").contains("is on")).limit(3))
        .containsExactly(false, true, false);
    flaky.heal();
  }

  private void theBmcCutsThePowerAndOnlyTheDiskSurvives() {
    WritingClient client = lab.write(dc2, dc1);
    client.awaitWrites(dc1.db(), 5);
    dc1.host.machine().run("touch", "/run/before-the-cut");
    assertThat(dc2.host.machine().run("ls", "-A", "/run")).isEmpty();
    askBmc("off");
    lab.nodes.await("off", () -> askBmc("status").contains("is off"));
    assertThat(dc1.db().isRunning()).isFalse();

    dc1.powerOnWithoutNode();
    client.awaitWrites(dc1.db(), 5);
    assertThat(client.missingFrom(dc1.db())).isEmpty();
    assertThat(dc1.firewall()).isEmpty();
    assertThat(dc1.host.machine().run("ls", "-A", "/run")).isEmpty();
    assertThat(dc1.db().query("select distinct client from writes"))
        .isEqualTo(Site.clientAddress(2));
  }

  private String askBmc(String power) {
    String command =
        "IPMI_PASSWORD=%s ipmitool -I lanplus -C 3 -N 2 -R 1 -E -U %s -H %s chassis power %s || true"
            .formatted(IpmiSim.PASSWORD, IpmiSim.USER, dc1.bmcAddress(), power);
    return dc2.host.machine().run("sh", "-c", command);
  }
}
