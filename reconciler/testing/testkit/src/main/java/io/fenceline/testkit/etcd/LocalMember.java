package io.fenceline.testkit.etcd;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.io.Writer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** The installed etcd, under a shell that cleans up when its input closes, however the JVM ends. */
final class LocalMember implements EtcdMember {
  private static final String SUPERVISOR =
      """
      dir=$1; shift; pid=
      trap '' HUP INT TERM PIPE
      stop() { [ -z "$pid" ] || { kill -KILL "$pid"; wait "$pid"; }; pid=; }
      while read -r order; do
        case $order in
          start) stop; "$@" --data-dir "$dir/data" </dev/null >>"$dir/log" 2>&1 & pid=$! ;;
          kill) stop ;;
          save) rm -rf "$dir/saved"; cp -a "$dir/data" "$dir/saved" || break ;;
          wipe) stop; rm -rf "$dir/data" ;;
          load) cp -a "$dir/saved" "$dir/data" || break ;;
          *) kill "-$order" "$pid" ;;
        esac
        echo done
      done
      stop
      rm -rf "$dir"
      """;

  private final Path directory;
  private final Process supervisor;
  private final Writer orders;
  private final BufferedReader replies;

  LocalMember(Path etcd, List<String> flags) {
    try {
      directory = Files.createTempDirectory("fenceline-etcd-");
      List<String> command =
          new ArrayList<>(
              List.of("sh", "-c", SUPERVISOR, "sh", directory.toString(), etcd.toString()));
      command.addAll(flags);
      supervisor =
          new ProcessBuilder(command).redirectError(ProcessBuilder.Redirect.DISCARD).start();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    orders = supervisor.outputWriter(UTF_8);
    replies = supervisor.inputReader(UTF_8);
  }

  @Override
  public void start() {
    order("start");
  }

  @Override
  public void kill() {
    order("kill");
  }

  @Override
  public void freeze() {
    order("STOP");
  }

  @Override
  public void thaw() {
    order("CONT");
  }

  void saveData() {
    freeze();
    order("save");
    thaw();
  }

  /** It is left stopped. */
  void wipeData() {
    order("wipe");
  }

  void loadData() {
    order("load");
  }

  @Override
  public String log() {
    try {
      return Files.readString(directory.resolve("log"));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  @Override
  public void close() {
    try {
      orders.close();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    supervisor.onExit().join();
  }

  private void order(String order) {
    try {
      orders.write(order + "\n");
      orders.flush();
      if (replies.readLine() == null) {
        throw new IOException("etcd's supervisor has gone");
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
