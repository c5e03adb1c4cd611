package io.fenceline.lab.install;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.fenceline.lab.support.Launcher;
import io.fenceline.lab.support.TestFiles;
import io.fenceline.testkit.Services;
import io.fenceline.testkit.kubernetes.KubeApiServer;
import io.fenceline.testkit.netns.Namespaces;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Base64;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import org.awaitility.Awaitility;
import tools.jackson.databind.JsonNode;

/**
 * In place of a kubelet, runs a Pod's container with its arguments, variables, volumes and user, on
 * a read-only root in namespaces of its own. This machine's programs stand in for the image.
 */
final class Pod implements AutoCloseable {
  private static final String IMAGE =
      """
      checkout=$0 java=$1
      lend() {
        if [ -d "$1" ]; then mkdir -p "root$2"; else install -D /dev/null "root$2"; fi
        mount --bind -o "$3" "$1" "root$2"
      }
      mkdir -m 755 root && mount --bind root root && mkdir root/proc && mount -t proc proc root/proc
      for each in /usr /etc /bin /lib /lib64 "$java"; do [ ! -d "$each" ] || lend "$each" "$each" ro; done
      for each in /dev/null /dev/random /dev/urandom; do lend $each $each rw; done
      install -D -t root/image/bin "$checkout/bin/fenceline"
      install -D -m 644 -t root/image/share/fenceline "$checkout/reconciler/cli/target/fenceline.jar"
      """;

  private final Namespaces machine = Namespaces.create();
  private final KubeApiServer cluster;
  private final Path directory;
  private final JsonNode spec;
  private final JsonNode container;
  private final String namespace;
  private Process process;

  Pod(KubeApiServer cluster, JsonNode pod, Path directory) {
    this.cluster = cluster;
    this.directory = directory;
    spec = pod.path("spec");
    container = spec.at("/containers/0");
    namespace = "/api/v1/namespaces/" + pod.at("/metadata/namespace").asString();
  }

  /** A volume's files, which a test may add to before the start. */
  Path volume(String name) {
    return TestFiles.directory(directory.resolve("volumes").resolve(name));
  }

  void start() {
    Launcher.build();
    StringBuilder script = new StringBuilder("umask 022\n" + IMAGE);
    spec.path("volumes").forEach(volume -> script.append(fill(volume)));
    for (JsonNode mount : container.path("volumeMounts")) {
      script.append(
          "lend volumes/%s %s %s\n"
              .formatted(
                  mount.path("name").asString(),
                  mount.path("mountPath").asString(),
                  mount.path("readOnly").asBoolean(false) ? "ro" : "rw"));
    }
    if (container.at("/securityContext/readOnlyRootFilesystem").asBoolean(false)) {
      script.append("mount -o remount,bind,ro root\n");
    }
    String java = System.getProperty("java.home");
    inside("env", "-C", directory, "sh", "-ec", script, FinishedProcess.CHECKOUT, java).succeeded();

    List<String> words = new ArrayList<>(List.of("env", "-i", "PATH=/usr/bin:/bin"));
    words.add("JAVA_HOME=" + java);
    for (JsonNode variable : container.path("env")) {
      words.add(variable.path("name").asString() + "=" + variable.path("value").asString(""));
    }
    words.addAll(List.of("setpriv", "--no-new-privs"));
    words.add(Services.program("chroot", "coreutils").toString());
    words.add("--userspec=" + id("runAsUser") + ":" + id("runAsGroup"));
    words.add("--groups=" + id("fsGroup"));
    words.addAll(List.of(directory.resolve("root").toString(), "/image/bin/fenceline"));
    container.path("args").forEach(argument -> words.add(argument.asString()));
    process = beside("log", words);
  }

  /** Starts a program on the pod's loopback, until the close. */
  Process beside(String log, Object... words) {
    return TestFiles.unchecked(
        FinishedProcess.command(directory, machine.enter(List.of()), List.of(words))
                .redirectOutput(directory.resolve(log).toFile())
            ::start);
  }

  /** The HTTP status that a probe gets. A kubelet checks no certificate. */
  int probe(String name) {
    JsonNode get = container.path(name).path("httpGet");
    String url =
        "%s://127.0.0.1:%d%s"
            .formatted(
                get.path("scheme").asString(),
                port(get.path("port").asString()),
                get.path("path").asString());
    return Integer.parseInt(curl("-k", "-o", "/dev/null", "-w", "%{http_code}", url));
  }

  int port(String name) {
    return container
        .path("ports")
        .valueStream()
        .filter(port -> port.path("name").asString().equals(name))
        .findFirst()
        .orElseThrow()
        .path("containerPort")
        .asInt();
  }

  String curl(Object... arguments) {
    Path curl = Services.program("curl", "curl");
    return inside(curl, "-sS", "--noproxy", "*", "-m", 30, List.of(arguments)).output();
  }

  void await(String what, Callable<Boolean> condition) {
    try {
      Awaitility.await(what)
          .atMost(Duration.ofMinutes(3))
          .pollInterval(Duration.ofMillis(200))
          .failFast(() -> !process.isAlive())
          .ignoreExceptions()
          .until(condition);
    } catch (RuntimeException e) {
      throw new AssertionError(what + "\n" + log(), e);
    }
  }

  String log() {
    return TestFiles.read(directory.resolve("log"));
  }

  @Override
  public void close() {
    machine.close();
  }

  private FinishedProcess inside(Object... words) {
    return FinishedProcess.in(directory, machine.enter(List.of()), List.of(words));
  }

  private int id(String field) {
    return spec.path("securityContext").required(field).asInt();
  }

  /**
   * Writes the files, behind links as a kubelet does. Returns the commands that set their modes.
   */
  private String fill(JsonNode volume) {
    String name = volume.path("name").asString();
    Path folder = volume(name);
    String owner = "chgrp -R %d volumes/%s\n".formatted(id("fsGroup"), name);
    if (volume.has("emptyDir") || volume.has("persistentVolumeClaim")) {
      return owner + "chmod -R g+rwX volumes/%1$s && chmod g+s volumes/%1$s\n".formatted(name);
    }
    JsonNode projected = volume.path("projected");
    Iterable<JsonNode> sources =
        volume.has("projected") ? projected.path("sources") : List.of(volume);
    for (JsonNode source : sources) {
      filesOf(source)
          .forEach(
              (file, text) -> {
                TestFiles.write(folder.resolve("..data").resolve(file), text);
                TestFiles.unchecked(
                    () -> Files.createSymbolicLink(folder.resolve(file), Path.of("..data", file)));
              });
    }
    return owner
        + "chmod 755 volumes/%1$s volumes/%1$s/..data && chmod %2$o volumes/%1$s/..data/*\n"
            .formatted(name, volume.findValue("defaultMode").asInt());
  }

  private Map<String, String> filesOf(JsonNode source) {
    boolean secret = source.has("secret");
    JsonNode reference = source.required(secret ? "secret" : "configMap");
    String path = (secret ? "/secrets/" : "/configmaps/") + reference.path("name").asString();
    JsonNode data = cluster.get(namespace + path).path("data");
    Map<String, String> files = new LinkedHashMap<>();
    if (reference.has("items")) {
      for (JsonNode item : reference.path("items")) {
        files.put(
            item.path("path").asString(), data.required(item.path("key").asString()).asString());
      }
    } else {
      data.properties().forEach(key -> files.put(key.getKey(), key.getValue().asString()));
    }
    if (secret) {
      files.replaceAll((file, text) -> new String(Base64.getDecoder().decode(text), UTF_8));
    }
    return files;
  }
}
