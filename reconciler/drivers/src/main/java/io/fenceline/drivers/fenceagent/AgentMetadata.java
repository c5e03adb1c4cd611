package io.fenceline.drivers.fenceagent;

import io.fenceline.driver.ConfigurationException;
import java.io.IOException;
import java.io.StringReader;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import javax.xml.parsers.DocumentBuilder;
import javax.xml.parsers.DocumentBuilderFactory;
import javax.xml.parsers.ParserConfigurationException;
import org.w3c.dom.Element;
import org.w3c.dom.NodeList;
import org.xml.sax.InputSource;
import org.xml.sax.SAXException;
import org.xml.sax.helpers.DefaultHandler;

/**
 * What an agent says of itself.
 *
 * @param parameters by name, with underscores for dashes
 */
record AgentMetadata(Map<String, Parameter> parameters, Set<String> actions) {
  /**
   * @param name the agent's own spelling
   * @param flag its command-line form, which an option shares with its aliases
   * @param choices the values that it allows; empty for any
   */
  record Parameter(String name, String flag, String type, String byDefault, List<String> choices) {
    boolean isOnByDefault() {
      return isYes(byDefault);
    }
  }

  static boolean isYes(String value) {
    return Set.of("1", "yes", "on", "true").contains(value.toLowerCase(Locale.ROOT));
  }

  /** The option that a misspelt name was most likely meant to be. */
  Optional<String> nearest(String name) {
    int tolerated = name.length() < 6 ? 1 : 2;
    return parameters.keySet().stream()
        .min(Comparator.comparingInt(option -> editDistance(name, option)))
        .filter(option -> editDistance(name, option) <= tolerated);
  }

  /** A swap of neighbours is one edit, and a change of case none. */
  private static int editDistance(String typed, String option) {
    char[] a = typed.toLowerCase(Locale.ROOT).replace('-', '_').toCharArray();
    char[] b = option.toLowerCase(Locale.ROOT).toCharArray();
    int[][] cost = new int[a.length + 1][b.length + 1];
    for (int i = 0; i <= a.length; i++) {
      for (int j = 0; j <= b.length; j++) {
        if (i == 0 || j == 0) {
          cost[i][j] = i + j;
          continue;
        }
        int change = cost[i - 1][j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1);
        cost[i][j] = Math.min(change, Math.min(cost[i - 1][j], cost[i][j - 1]) + 1);
        if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) {
          cost[i][j] = Math.min(cost[i][j], cost[i - 2][j - 2] + 1);
        }
      }
    }
    return cost[a.length][b.length];
  }

  static AgentMetadata parse(FenceAgent agent, String xml) {
    Element root;
    try {
      DocumentBuilderFactory factory = DocumentBuilderFactory.newDefaultInstance();
      factory.setFeature("http://apache.org/xml/features/nonvalidating/load-external-dtd", false);
      factory.setFeature("http://xml.org/sax/features/external-general-entities", false);
      factory.setFeature("http://xml.org/sax/features/external-parameter-entities", false);
      DocumentBuilder builder = factory.newDocumentBuilder();
      // The default handler prints to standard error.
      builder.setErrorHandler(new DefaultHandler());
      root = builder.parse(new InputSource(new StringReader(xml.strip()))).getDocumentElement();
    } catch (SAXException | IOException | ParserConfigurationException e) {
      throw new ConfigurationException(
          agent.name() + " -o metadata printed no XML, so it is not run");
    }
    Map<String, Parameter> parameters = new TreeMap<>();
    within(root, "parameter")
        .map(AgentMetadata::parameter)
        .forEach(parameter -> parameters.put(parameter.name().replace('-', '_'), parameter));
    return new AgentMetadata(parameters, all(root, "action", "name").collect(Collectors.toSet()));
  }

  private static Parameter parameter(Element element) {
    String name = element.getAttribute("name");
    return new Parameter(
        name,
        all(element, "getopt", "mixed").findFirst().orElse(name),
        all(element, "content", "type").findFirst().orElse("string"),
        all(element, "content", "default").findFirst().orElse(""),
        all(element, "option", "value").toList());
  }

  private static Stream<String> all(Element parent, String tag, String attribute) {
    return within(parent, tag)
        .map(element -> element.getAttribute(attribute))
        .filter(value -> !value.isEmpty());
  }

  private static Stream<Element> within(Element parent, String tag) {
    NodeList found = parent.getElementsByTagName(tag);
    return IntStream.range(0, found.getLength()).mapToObj(i -> (Element) found.item(i));
  }
}
