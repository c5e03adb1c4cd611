package io.fenceline.lab.bench;

import static java.util.stream.Collectors.joining;

import io.fenceline.lab.support.TestFiles;
import java.nio.file.Path;
import java.util.List;
import java.util.function.IntFunction;
import java.util.stream.IntStream;

/**
 * A generated repository at, or just past, one of the limits in docs/reference/plans.md and
 * docs/design/commits.md.
 *
 * @param says part of what {@code fenceline validate} must print
 * @param document the text of the nth document
 */
record LargeRepository(
    String name, String says, int documents, int files, IntFunction<String> document) {
  private static final int MIB = 1 << 20;
  private static final String TOO_MANY = "more than 20000 plans";
  private static final String TOO_LARGE = "the repository has more than 3000000 values";
  private static final String EXPANDED = "this document has more than 20000 values";

  static List<LargeRepository> pastALimit() {
    return List.of(
        new LargeRepository("file size", "larger than 4 MiB", 1, 1, n -> comment(4 * MIB)),
        new LargeRepository("total size", "or 64 MiB", 17, 17, n -> comment(4 * MIB - 99)),
        new LargeRepository("file count", "20000 YAML files", 20_001, 20_001, n -> "# empty"),
        new LargeRepository("nesting", "more than 32 levels", 1, 1, n -> "[".repeat(4 * MIB - 99)),
        new LargeRepository(
            "aliases in a document", EXPANDED, 1, 1, n -> doubling("[*a%d, *a%<d]")),
        new LargeRepository(
            "merge keys in a document",
            EXPANDED,
            1,
            1,
            n -> doubling("{x: {<<: *a%d}, y: {<<: *a%<d}}")),
        new LargeRepository(
            "aliases in all documents", TOO_LARGE, 1000, 10, n -> plan(n, 24, 64, "x")),
        new LargeRepository(
            "a policy in all plans", TOO_LARGE, 1000, 10, LargeRepository::borrower),
        new LargeRepository("a template in all plans", TOO_LARGE, 1000, 10, LargeRepository::heir),
        new LargeRepository("plan count, in 5 files", TOO_MANY, 20_001, 5, LargeRepository::small),
        new LargeRepository(
            "plan count, in 20,000 files", TOO_MANY, 20_001, 20_000, LargeRepository::small));
  }

  /** The shapes that take the most memory for their size. */
  static List<LargeRepository> atTheLimits() {
    String example = example("ledger-db");
    return List.of(
        valid(
            "20,000 plans in 20,000 files, 64 MiB", 20_000, 20_000, n -> small(n) + comment(2950)),
        valid(
            "plans like the example's",
            10_000,
            10_000,
            n -> example.replace("ledger", "l" + n + "x")),
        valid("plans like the example's estate", 10_000, 10_000, LargeRepository::estate),
        valid("bare targets", 4200, 3, n -> writtenOut(n, "")),
        valid(
            "targets with long arguments",
            3300,
            5,
            n -> writtenOut(n, ", args: [€" + "x".repeat(55) + "]")),
        valid("aliased lists", 760, 1, n -> plan(n, 24, 64, "x")),
        valid("aliased text", 640, 1, n -> plan(n, 3, 1, "€" + "x".repeat(4000))),
        valid(
            "labels",
            16_000,
            4,
            n -> small(n) + "labels: {" + repeat(64, i -> "k" + i + ": v") + "}"),
        new LargeRepository(
            "policies",
            "valid, but",
            52,
            1,
            n -> policy(n, "with: {a: [" + repeat(19_000, i -> "{}") + "]}")));
  }

  private static LargeRepository valid(
      String name, int plans, int files, IntFunction<String> plan) {
    return new LargeRepository(name, plans + " plans are valid", plans, files, plan);
  }

  void writeTo(Path root) {
    for (int file = 0; file < files; file++) {
      TestFiles.write(
          root.resolve("plans/" + file + ".yaml"),
          IntStream.iterate(file, n -> n < documents, n -> n + files)
              .mapToObj(n -> "---\n" + document.apply(n) + "\n")
              .collect(joining()));
    }
  }

  @Override
  public String toString() {
    return name;
  }

  private static String comment(int bytes) {
    return "#".repeat(bytes);
  }

  /** Each line is twice the one before, by a pattern that takes that line's number. */
  private static String doubling(String twice) {
    return "a0: &a0 {k: v}\n"
        + IntStream.range(0, 30)
            .mapToObj(n -> "a" + (n + 1) + ": &a" + (n + 1) + " " + twice.formatted(n))
            .collect(joining("\n"));
  }

  private static String small(int n) {
    return plan(n, 1, 0, "");
  }

  /** Two sites that share their targets by an alias, as the targets share their arguments. */
  private static String plan(int n, int targets, int arguments, String argument) {
    String args = "&args [" + repeat(arguments, i -> argument) + "]";
    IntFunction<String> target =
        i ->
            "{name: t%d, driver: exec, with: {command: c%d-%d, args: %s}}"
                .formatted(i, n, i, i == 0 ? args : "*args");
    int perSite = Math.min(targets, 12);
    String more = targets > perSite ? ", c: *site, d: *site" : "";
    return header(n)
        + "sites: {a: &site {targets: ["
        + repeat(perSite, target)
        + "]}, b: *site"
        + more
        + "}\n";
  }

  /** As many targets as a plan may have, sharing nothing. */
  private static String writtenOut(int n, String settings) {
    IntFunction<String> target =
        i -> "{name: t%d, driver: exec, with: {command: c%d-%d%s}}".formatted(i, n, i, settings);
    String site = ": {targets: [" + repeat(12, target) + "]}";
    return header(n) + "sites: {" + repeat(4, i -> (char) ('a' + i) + site) + "}\n";
  }

  /** The first document is a large policy, and the others are plans that use it. */
  private static String borrower(int n) {
    if (n == 0) {
      String allow = repeat(20, i -> "{ports: [" + repeat(200, port -> "" + (port + 1)) + "]}");
      return policy(0, "driver: exec\nallow: [" + allow + "]");
    }
    return small(n)
        .replace(
            "targets: [",
            "targets: [{name: edge, role: shield, policy: p0, with: {command: e" + n + "}}, ");
  }

  /** The first document is a large template, and the others are plans that extend it. */
  private static String heir(int n) {
    return n == 0
        ? plan(0, 24, 64, "x").replace("AvailabilityPlan", "PlanTemplate")
        : header(n) + "extends: p0\n";
  }

  /** A hundred plans to each pair of hosts. The first brings their Devices and their template. */
  private static String estate(int n) {
    String common =
        n % 100 == 0 ? example("shop/hosts") + "---\n" + example("shop/template") + "---\n" : "";
    return (common + example("shop/accounts-db"))
        .replace("shop", "s" + n / 100 + "x")
        .replace("accounts", "a" + n);
  }

  private static String example(String name) {
    return TestFiles.read(
        Path.of(System.getProperty("fenceline.root"), "plans-example-repo/plans", name + ".yaml"));
  }

  private static String header(int n) {
    return "apiVersion: fenceline/v1\nkind: AvailabilityPlan\nname: p" + n + "\ninitial_owner: a\n";
  }

  private static String policy(int n, String fields) {
    return "apiVersion: fenceline/v1\nkind: ShieldPolicy\nname: p" + n + "\n" + fields;
  }

  private static String repeat(int count, IntFunction<String> item) {
    return IntStream.range(0, count).mapToObj(item).collect(joining(", "));
  }
}
