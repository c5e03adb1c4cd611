package io.fenceline.sim.planted;

import static org.assertj.core.api.Assertions.assertThat;

import io.fenceline.core.decider.Decider;
import io.fenceline.engine.Node;
import io.fenceline.kernel.Draft;
import io.fenceline.model.state.PlanState;
import io.fenceline.sim.campaign.Campaign;
import io.fenceline.sim.campaign.SeedExplainer;
import io.fenceline.sim.scenario.Transcript;
import java.io.IOException;
import java.lang.reflect.InvocationTargetException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import javax.tools.ToolProvider;

/**
 * A copy of the product and the simulator with every planted fault compiled in, each behind a
 * system property. The product's own check of its decisions is taken out, so only the simulator can
 * catch them.
 */
final class PlantedBuild implements AutoCloseable {
  private static final String FAULT_PROPERTY = "fenceline.planted";
  private static final PlantedFault.Edit NO_INVARIANTS =
      new PlantedFault.Edit("Decider", "Invariants.check(state, draft, issued);", "");

  private final URLClassLoader loader;

  PlantedBuild(List<PlantedFault> faults, Path folder) throws IOException {
    Map<String, String> sources = new TreeMap<>();
    apply(NO_INVARIANTS, "", sources);
    for (PlantedFault fault : faults) {
      for (PlantedFault.Edit edit : fault.edits()) {
        apply(edit, fault.name(), sources);
      }
    }
    compile(sources, folder);
    List<URL> path = new ArrayList<>(List.of(folder.toUri().toURL()));
    Stream.of(PlanState.class, Draft.class, Decider.class, Node.class, Campaign.class)
        .forEach(type -> path.add(type.getProtectionDomain().getCodeSource().getLocation()));
    loader = new OwnClassesFirst(path);
  }

  /** What each failing seed broke, with one fault switched on, or with "" none. */
  Map<?, ?> failures(String fault, long firstSeed, long count) throws ReflectiveOperationException {
    System.setProperty(FAULT_PROPERTY, fault);
    Class<?> campaign = loader.loadClass(Campaign.class.getName());
    return (Map<?, ?>)
        campaign
            .getMethod("failures")
            .invoke(
                campaign.getMethod("run", long.class, long.class).invoke(null, firstSeed, count));
  }

  /**
   * Plays a transcript with one fault switched on, or with "" none, and returns what it prints.
   *
   * @throws InvocationTargetException with this build's own exception as its cause, if a promise
   *     breaks
   */
  List<?> replay(String fault, List<String> written) throws ReflectiveOperationException {
    System.setProperty(FAULT_PROPERTY, fault);
    return (List<?>)
        loader
            .loadClass(Transcript.class.getName())
            .getMethod("replay", List.class)
            .invoke(null, written);
  }

  String diagnosis(String fault, long seed) throws ReflectiveOperationException {
    System.setProperty(FAULT_PROPERTY, fault);
    return (String)
        loader
            .loadClass(SeedExplainer.class.getName())
            .getMethod("explain", long.class)
            .invoke(null, seed);
  }

  @Override
  public void close() throws IOException {
    System.clearProperty(FAULT_PROPERTY);
    loader.close();
  }

  private static void apply(PlantedFault.Edit edit, String fault, Map<String, String> sources)
      throws IOException {
    String source =
        sources.containsKey(edit.className())
            ? sources.get(edit.className())
            : readSource(edit.className());

    Pattern anyLayout =
        Pattern.compile(
            Pattern.compile("\\w+|\\S")
                .matcher(edit.find())
                .results()
                .map(token -> Pattern.quote(token.group()))
                .collect(Collectors.joining("\\s*")));
    assertThat(anyLayout.matcher(source).results().count())
        .as("places in %s with: %s", edit.className(), edit.find())
        .isEqualTo(1);
    String planted = "\"%s\".equals(System.getProperty(\"%s\"))".formatted(fault, FAULT_PROPERTY);
    sources.put(
        edit.className(),
        anyLayout
            .matcher(source)
            .replaceFirst(
                Matcher.quoteReplacement(
                    edit.replacement().replace("SAME", edit.find()).replace("PLANTED", planted))));
  }

  /** No two source classes share a name, so a fault need not say which package its class is in. */
  private static String readSource(String className) throws IOException {
    for (String module : List.of("model", "kernel", "core", "engine")) {
      try (Stream<Path> files = Files.walk(Path.of("..", "..", module, "src/main/java"))) {
        Optional<Path> file = files.filter(path -> path.endsWith(className + ".java")).findFirst();
        if (file.isPresent()) {
          return Files.readString(file.get());
        }
      }
    }
    throw new AssertionError("a planted fault edits " + className + ", and there is no such class");
  }

  private static void compile(Map<String, String> sources, Path folder) throws IOException {
    List<String> arguments =
        new ArrayList<>(
            List.of(
                "-proc:none",
                "-d",
                folder.toString(),
                "-cp",
                System.getProperty("java.class.path")));
    for (Map.Entry<String, String> source : sources.entrySet()) {
      Path file = folder.resolve(source.getKey() + ".java");
      arguments.add(Files.writeString(file, source.getValue()).toString());
    }
    assertThat(
            ToolProvider.getSystemJavaCompiler()
                .run(null, null, null, arguments.toArray(String[]::new)))
        .as("the compiler's exit status")
        .isZero();
  }

  private static final class OwnClassesFirst extends URLClassLoader {
    OwnClassesFirst(List<URL> path) {
      super(path.toArray(URL[]::new), PlantedBuild.class.getClassLoader());
    }

    @Override
    protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
      synchronized (getClassLoadingLock(name)) {
        Class<?> loaded = findLoadedClass(name);
        if (loaded != null) {
          return loaded;
        }
        return findResource(name.replace('.', '/') + ".class") == null
            ? super.loadClass(name, resolve)
            : findClass(name);
      }
    }
  }
}
