package io.fenceline.testkit.netns;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;

import io.fenceline.testkit.Services;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.function.UnaryOperator;

/**
 * OpenIPMI's BMC simulator, wired to a power switch in this JVM. Like a real BMC, it accepts a
 * request at once and reports the new state only when {@link #report} says that it holds.
 */
public final class IpmiSim implements AutoCloseable {
  public static final String USER = "fence";
  public static final String PASSWORD = "sim-pa55word";

  private static final String LAN =
      """
      name "bmc"
      set_working_mc 0x20
      startlan 1
        addr %s %d
        priv_limit admin
        allowed_auths_admin md5
        guid %s
      endlan
      user 2 true "%s" "%s" admin 10 md5
      chassis_control "%s"
      """;
  private static final String BOARD =
      """
      mc_setbmc 0x20
      mc_add 0x20 0 no-device-sdrs 0x23 9 8 0x9f 0x1291 0xf02
      mc_enable 0x20
      """;
  private static final String CHASSIS =
      """
      #!/bin/sh
      cd "${0%/*}" || exit
      echo "$*" >>requests
      if [ "$1" = get ]; then read -r power <power && echo "power:$power"; fi
      """;

  /** What the BMC's power requests do. */
  public interface PowerSwitch {
    void turn(boolean on);
  }

  private final Path directory;
  private final Process process;
  private final ScheduledExecutorService wiring = Executors.newSingleThreadScheduledExecutor();
  private int requestsDone;

  /**
   * Starts with the power on. It may not answer at once. Each address and port has a GUID of its
   * own, which a restart keeps.
   *
   * @param launcher turns its command line into the one to run, as {@link Namespaces#enter} does
   */
  public IpmiSim(
      Path directory,
      String address,
      int port,
      UnaryOperator<List<String>> launcher,
      PowerSwitch power) {
    this(
        directory,
        address,
        port,
        launcher,
        power,
        UUID.nameUUIDFromBytes((address + ":" + port).getBytes(UTF_8)));
  }

  /** Starts a BMC that sends this GUID, in the order in which its bytes are written. */
  public IpmiSim(
      Path directory,
      String address,
      int port,
      UnaryOperator<List<String>> launcher,
      PowerSwitch power,
      UUID guid) {
    String guidBytes = guid.toString().replace("-", "");
    String program = Services.program("ipmi_sim", "openipmi").toString();
    Services.program("ipmitool", "ipmitool");
    this.directory = directory;
    write("requests", "");
    report(true);
    Path chassis = write("chassis", CHASSIS);
    Path lan = write("lan.conf", LAN.formatted(address, port, guidBytes, USER, PASSWORD, chassis));
    List<String> words = new ArrayList<>(List.of(program, "-n", "-c", lan.toString()));
    words.addAll(List.of("-f", write("bmc.emu", BOARD).toString(), "-s", directory.toString()));
    process =
        Namespaces.spawn(
            new ProcessBuilder(launcher.apply(words))
                .redirectErrorStream(true)
                .redirectOutput(directory.resolve("ipmi_sim.log").toFile()));
    var unused = wiring.scheduleWithFixedDelay(() -> obey(power), 0, 20, TimeUnit.MILLISECONDS);
  }

  /** Sets what the BMC says of the power. */
  public synchronized void report(boolean on) {
    try {
      Files.move(write("power.new", on ? "1\n" : "0\n"), directory.resolve("power"), ATOMIC_MOVE);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Every request that got past the login: "get power", "set power 0" or "set power 1". */
  public List<String> requests() {
    try {
      return Files.readAllLines(directory.resolve("requests"));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private void obey(PowerSwitch power) {
    List<String> requests = requests();
    while (requestsDone < requests.size()) {
      String request = requests.get(requestsDone++);
      if (request.startsWith("set power")) {
        try {
          power.turn(request.endsWith("1"));
        } catch (RuntimeException e) {
          System.err.println("the power switch of " + directory + " failed: " + e);
        }
      }
    }
  }

  private Path write(String name, String text) {
    try {
      Path file = Files.writeString(Files.createDirectories(directory).resolve(name), text);
      return Files.setPosixFilePermissions(file, PosixFilePermissions.fromString("rwx------"));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Returns once a switching that is under way has ended. */
  @Override
  public void close() {
    wiring.shutdown();
    process.descendants().forEach(ProcessHandle::destroyForcibly);
    process.destroyForcibly().onExit().join();
    try {
      wiring.awaitTermination(1, TimeUnit.MINUTES);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }
}
