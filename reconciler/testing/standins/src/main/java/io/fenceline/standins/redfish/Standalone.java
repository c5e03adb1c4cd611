package io.fenceline.standins.redfish;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

/** The stand-in BMC as a process on loopback, wired to a program, for trying Fenceline by hand. */
public final class Standalone {
  private static final String USAGE =
      """
      usage: Standalone PORT USERNAME PASSWORD-FILE PROGRAM [ARGUMENT...]
      The program gets one more argument: on, off, or status, which exits 0 when the host is on.""";

  private Standalone() {}

  public static void main(String[] arguments) {
    try {
      System.out.println("a stand-in BMC listens on " + start(List.of(arguments)).url());
    } catch (IllegalArgumentException | IOException | UncheckedIOException e) {
      System.err.println(e + "\n" + USAGE);
      System.exit(2);
    }
  }

  static RedfishBmc start(List<String> arguments) throws IOException {
    if (arguments.size() < 4) {
      throw new IllegalArgumentException("too few arguments");
    }
    return RedfishBmc.start(
        new InetSocketAddress(InetAddress.getLoopbackAddress(), Integer.parseInt(arguments.get(0))),
        arguments.get(1),
        Files.readString(Path.of(arguments.get(2))).lines().findFirst().orElse(""),
        new Program(arguments.subList(3, arguments.size())));
  }

  private record Program(List<String> words) implements PowerSwitch {
    @Override
    public boolean isOn() {
      return run("status") == 0;
    }

    @Override
    public void powerOn() {
      run("on");
    }

    @Override
    public void powerOff() {
      run("off");
    }

    private int run(String action) {
      List<String> command = Stream.concat(words.stream(), Stream.of(action)).toList();
      try {
        return new ProcessBuilder(command).inheritIO().start().onExit().join().exitValue();
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }
  }
}
