package io.fenceline.plans.git;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.fenceline.engine.port.PlanSource;
import io.fenceline.model.plan.Plan;
import io.fenceline.plans.schema.DriverCatalog;
import io.fenceline.plans.signature.SignerKeyFiles;
import io.fenceline.testkit.Services;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

/** A repository that the real git program writes. */
record TestRepo(Path directory) {
  static final DriverCatalog DRIVERS = DriverCatalog.installed();

  static TestRepo create(Path directory) throws IOException {
    TestRepo repo = new TestRepo(Files.createDirectories(directory));
    repo.git("init", "-q", "-b", "main");
    return repo;
  }

  static String plan(String name) {
    return """
        apiVersion: fenceline/v1
        kind: AvailabilityPlan
        name: NAME
        initial_owner: a
        sites:
          a: {targets: [{name: app, driver: exec, with: {command: NAME}}]}
          b: {targets: [{name: app, driver: exec, with: {command: NAME}}]}
        """
        .replace("NAME", name);
  }

  static PlanSource.Fetched fetch(PlanSource source, String accepted, Plan... stored) {
    return source.fetch(new PlanSource.Query(accepted, List.of(stored))).join();
  }

  static PlanSource.Fetched fetchOnce(GitOptions options, String accepted) {
    try (PlanSource source = new GitPlanSource(options, DRIVERS)) {
      return fetch(source, accepted);
    }
  }

  static void assertValid(
      PlanSource.Fetched fetched, String commit, boolean descends, String... plans) {
    assertThat(fetched)
        .isInstanceOfSatisfying(
            PlanSource.Valid.class,
            valid -> {
              assertThat(valid.commit()).isEqualTo(commit);
              assertThat(valid.descends()).as("descends").isEqualTo(descends);
              assertThat(valid.plans())
                  .extracting(plan -> plan.name().value())
                  .containsExactly(plans);
            });
  }

  static String cause(PlanSource.Fetched fetched) {
    assertThat(fetched).isInstanceOf(PlanSource.Unreachable.class);
    return ((PlanSource.Unreachable) fetched).cause();
  }

  static String refusal(PlanSource.Fetched fetched) {
    assertThat(fetched).isInstanceOf(PlanSource.Invalid.class);
    return String.join("\n", ((PlanSource.Invalid) fetched).errors());
  }

  PlanSource requiring(SignerKeyFiles signers) {
    return new GitPlanSource(
        GitOptions.of(directory.toString(), "main", "", directory.resolveSibling("cache"))
            .withSigners(signers),
        DRIVERS);
  }

  /** Runs a command that makes a commit, with signing on, and returns that commit. */
  String signed(String format, String program, String key, String... command) throws IOException {
    Stream<String> settings =
        Stream.of(
                "user.name=test",
                "user.email=test@example.com",
                "commit.gpgSign=true",
                "gpg.format=" + format,
                "gpg." + format + ".program=" + program,
                "user.signingKey=" + key)
            .flatMap(setting -> Stream.of("-c", setting));
    git(Stream.concat(settings, Stream.of(command)).toArray(String[]::new));
    return git("rev-parse", "HEAD");
  }

  /** Makes an edited copy of a commit the head. */
  String tamper(String commit, UnaryOperator<String> edit) throws IOException {
    Path raw = directory.resolveSibling("tampered");
    Files.writeString(raw, edit.apply(git("cat-file", "commit", commit) + "\n"));
    String copy = git("hash-object", "-t", "commit", "-w", "--literally", raw.toString());
    git("update-ref", "refs/heads/main", copy);
    return copy;
  }

  void write(String path, String text) throws IOException {
    Files.createDirectories(directory.resolve(path).getParent());
    Files.writeString(directory.resolve(path), text);
  }

  String commitPlan(String name) throws IOException {
    write("plans/" + name + ".yaml", plan(name));
    return commit();
  }

  String commit() throws IOException {
    git("add", "-A");
    return commitIndex();
  }

  String commitIndex() throws IOException {
    git(
        "-c",
        "user.name=test",
        "-c",
        "user.email=test@example.com",
        "commit",
        "-q",
        "--allow-empty",
        "-m",
        "change");
    return git("rev-parse", "HEAD");
  }

  String git(String... args) throws IOException {
    return run(directory, Services.program("git", "git"), args);
  }

  static String run(Path in, Path program, String... args) throws IOException {
    ProcessBuilder builder =
        new ProcessBuilder(Stream.concat(Stream.of(program.toString()), Stream.of(args)).toList());
    builder.environment().keySet().removeIf(name -> name.startsWith("GIT_"));
    builder
        .environment()
        .putAll(Map.of("GIT_CONFIG_GLOBAL", "/dev/null", "GIT_CONFIG_NOSYSTEM", "1"));
    Process process = builder.directory(in.toFile()).redirectErrorStream(true).start();
    String output = new String(process.getInputStream().readAllBytes(), UTF_8).strip();
    assertThat(process.onExit().join().exitValue()).as(output).isZero();
    return output;
  }
}
