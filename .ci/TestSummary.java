import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import javax.xml.parsers.DocumentBuilderFactory;
import org.w3c.dom.Element;
import org.w3c.dom.NodeList;

/** Names the failed and skipped tests in the Surefire reports under a directory, and counts all. */
public final class TestSummary {
  private int passed;
  private int failed;
  private int skipped;

  public static void main(String[] args) throws Exception {
    TestSummary summary = new TestSummary();
    for (Path report : reports(Path.of(args[0]), "TEST-.*\\.xml")) {
      NodeList tests =
          DocumentBuilderFactory.newInstance()
              .newDocumentBuilder()
              .parse(report.toFile())
              .getElementsByTagName("testcase");
      for (int i = 0; i < tests.getLength(); i++) {
        summary.count((Element) tests.item(i));
      }
    }
    // Written by the testkit's SkippedClasses, for what Surefire leaves out.
    for (Path report : reports(Path.of(args[0]), "skipped\\.txt")) {
      for (String test : Files.readAllLines(report)) {
        System.out.println("SKIPPED " + test);
        summary.skipped++;
      }
    }
    System.out.printf(
        "%d passed, %d failed, %d skipped%n", summary.passed, summary.failed, summary.skipped);
    System.exit(summary.failed == 0 ? 0 : 1);
  }

  private static List<Path> reports(Path directory, String name) throws Exception {
    try (Stream<Path> files = Files.walk(directory, 5)) {
      return files
          .filter(file -> file.toString().matches(".*/target/surefire-reports/" + name))
          .sorted()
          .toList();
    }
  }

  private void count(Element test) {
    if (report(test, "failure", "FAILED") || report(test, "error", "FAILED")) {
      failed++;
    } else if (report(test, "skipped", "SKIPPED")) {
      skipped++;
    } else {
      passed++;
    }
  }

  private static boolean report(Element test, String tag, String label) {
    if (!(test.getElementsByTagName(tag).item(0) instanceof Element outcome)) {
      return false;
    }
    // An aborted test has no message, only a stack trace that starts with it.
    String reason =
        (outcome.getAttribute("message") + "\n" + outcome.getTextContent())
            .strip()
            .lines()
            .findFirst()
            .orElse("no reason given")
            .replace("org.opentest4j.TestAbortedException: ", "");
    String name = (test.getAttribute("classname") + " " + test.getAttribute("name")).strip();
    System.out.println(label + " " + name + ": " + reason);
    return true;
  }
}
