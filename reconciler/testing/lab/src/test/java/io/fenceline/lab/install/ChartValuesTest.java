package io.fenceline.lab.install;

import static io.fenceline.lab.install.Helm.CHART;
import static io.fenceline.lab.install.Helm.EXAMPLE;
import static org.assertj.core.api.Assertions.assertThat;

import io.fenceline.cli.command.Main;
import io.fenceline.lab.support.TestFiles;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What Helm makes of the chart's values, with no cluster. */
class ChartValuesTest {
  @TempDir Path directory;

  @Test
  void lintPassesBareAndWithTheExample() {
    new Helm(directory).run("lint", "--strict", CHART).succeeded();
    new Helm(directory).run("lint", "--strict", CHART, "--values", EXAMPLE).succeeded();
  }

  @Test
  void theDefaultImageIsThisVersion() {
    String version =
        TestFiles.read(FinishedProcess.CHECKOUT.resolve("pom.xml"))
            .replaceFirst("(?s).*?<version>(.*?)</version>.*", "$1");
    assertThat(render("{}").succeeded()).contains("sre/fenceline:" + version + "\"");
  }

  @Test
  void everySettingThatTheChartCanWriteIsOneOfServes() {
    String rendered =
        render(
                """
                lead: false
                git:
                  {path: a, username: a, ca: &file {secret: a, key: a}, sshKey: *file,
                   knownHosts: *file, allowedSigners: *file, gpgKeys: *file}
                forge: {kind: gitea, token: *file, webhookSecret: *file}
                etcd: {prefix: /a/, user: a, password: *file}
                drivers: {programs: [a]}
                notify: {url: *file, signingKey: *file, slackUrl: *file, events: [ALL], ca: *file}
                settings: {keep_revisions: 2000000}
                """,
                "--show-only=templates/configmap.yaml")
            .succeeded();
    List<String> flags =
        Pattern.compile("(?m)^    ([a-z_]+):")
            .matcher(rendered)
            .results()
            .map(key -> "--" + key.group(1).replace('_', '-'))
            .toList();
    StringWriter help = new StringWriter();
    Main.run(Map.of(), new PrintWriter(help), new PrintWriter(help), "serve", "--help");
    assertThat(flags).contains("--no-lead", "--git-gpg-keys-file", "--etcd-password-file");
    assertThat(help.toString().split("[^a-z-]+", -1)).containsAll(flags);
    assertThat(rendered).contains("keep_revisions: 2000000");
  }

  @Test
  void aDigestAndAnExistingClaimTakeThePlaceOfTheDefaults() {
    String digest = "sha256:" + "0".repeat(64);
    String values = "{image: {digest: '%s'}, persistence: {existingClaim: old}}".formatted(digest);
    assertThat(render(values).succeeded())
        .contains("sre/fenceline@" + digest, "claimName: \"old\"")
        .doesNotContain("volumeClaimTemplates");
  }

  @Test
  void theSchemaNamesEachBadValue() {
    String said =
        render(
                """
                replicas: 2
                node: two words
                lead: "no"
                image: {repository: "fenceline:1", tag: 1.10}
                git: {token: {value: hunter2}, sshKey: {configMap: a, key: a}, ca: {key: a}}
                etcd: {endpoints: ["etcd1:2379"], password: {secret: a}}
                api: {tlsSecret: Not_A_Name}
                log: {format: xml}
                settings: {pollSeconds: 1}
                persistence: {size: 2}
                service: {port: 70000}
                serviceMonitor: {interval: often}
                """)
            .failed();
    assertThat(said)
        .contains("schema", "'replicas'", "/node", "/lead", "/image/repository", "/image/tag")
        .contains("/git/token", "/git/sshKey", "/git/ca", "/etcd/endpoints/0", "/etcd/password")
        .contains("/api/tlsSecret", "/log/format", "pollSeconds", "/persistence/size")
        .contains("/service/port", "/serviceMonitor/interval")
        .doesNotContain("hunter2");
  }

  @Test
  void withNoValuesItListsAllThatAreRequired() {
    assertThat(new Helm(directory).run("template", CHART).failed())
        .contains("node is required", "image.repository is", "git.repo is")
        .contains("etcd.endpoints", "api.tlsSecret");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          etcd: {embedded: true}                        | either etcd.endpoints or
          etcd: {embedded: true, endpoints: []}         | leave lead and the other etcd values
          etcd: {user: fenceline}                       | etcd.user and etcd.password go together
          api: {tlsSecret: ""}                          | either api.tlsSecret or
          etcd: {endpoints: ["http://[::1]", "http://a"]} | etcd.endpoints needs https
          git: {repo: "http://localhost.example.com/a"} | git.repo needs https
          notify: {url: {secret: a, key: a}}            | notify.signingKey go together
          notify: {events: [ALL]}                       | need notify.url or notify.slackUrl
          git: {sshKey: {secret: a, key: a}}            | git.sshKey and git.knownHosts go together
          git: {repo: "https://u:hunter2@example.com/"} | a URL holds a login
          forge: {kind: gitea}                          | forge.kind and forge.token go together
          serviceMonitor: {enabled: true}               | serviceMonitor.token is required
          drivers: {secrets: [fenceline-git]}           | fenceline-git holds the node's own
          settings: {data_dir: /tmp}                    | settings.data_dir is the chart's to set
          """)
  void valuesThatDoNotGoTogetherAreRefused(String values, String fault) {
    assertThat(render(values).failed()).contains(fault).doesNotContain("hunter2");
  }

  @Test
  void plainHttpIsAcceptedOnLoopbackOrWhenAllowed() {
    render("etcd: {endpoints: ['http://127.0.0.1:2379', 'http://localhost']}").succeeded();
    assertThat(render("git: {repo: 'http://a/plans'}\napi: {allowPlainHttp: true}").succeeded())
        .contains("allow_plain_http: true");
  }

  /** The values go on top of the manual's example. */
  private FinishedProcess render(String values, String... flags) {
    Path file = TestFiles.write(directory.resolve("values.yaml"), values);
    return new Helm(directory).run("template", CHART, "-f", EXAMPLE, "-f", file, List.of(flags));
  }
}
