package io.fenceline.cli.command;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.fenceline.cli.view.Exit;
import io.fenceline.drivers.support.ProcessText;
import io.fenceline.engine.store.Json;
import io.fenceline.plans.PlanReader;
import io.fenceline.support.Printable;
import io.fenceline.support.UserException;
import java.io.PrintWriter;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.IVersionProvider;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.ParseResult;
import picocli.CommandLine.ScopeType;
import picocli.CommandLine.UnmatchedArgumentException;

/**
 * The {@code fenceline} command: it picks the subcommand, runs it, and turns errors into exit code
 * 2.
 */
@Command(
    name = "fenceline",
    description =
        "Fails over a stateful workload between sites, and prevents split brain by fencing the old primary first.",
    scope = ScopeType.INHERIT,
    mixinStandardHelpOptions = true,
    sortOptions = false,
    usageHelpWidth = 100,
    versionProvider = Main.Version.class)
public final class Main {
  private static final List<Class<?>> COMMANDS =
      List.of(
          QueryCommands.Status.class,
          QueryCommands.History.class,
          QueryCommands.Report.class,
          QueryCommands.Lease.class,
          RunCommand.class,
          PlanLevelCommands.Failover.class,
          EvacuationCommands.Evacuate.class,
          EvacuationCommands.Show.class,
          SiteLevelCommands.Attest.class,
          PlanLevelCommands.Abort.class,
          SiteLevelCommands.Fence.class,
          SiteLevelCommands.Check.class,
          QueryCommands.Doctor.class,
          SiteLevelCommands.Standby.class,
          PlanLevelCommands.Restart.class,
          DrillCommand.class,
          SiteLevelCommands.Prepare.class,
          PlanLevelCommands.Pause.class,
          PlanLevelCommands.Resume.class,
          RelaxPlanCommand.class,
          PlanLevelCommands.Approve.class,
          PlanLevelCommands.Recover.class,
          SiteLevelCommands.Decommission.class,
          ReleaseCommand.class,
          BackupCommands.Backup.class,
          BackupCommands.Restore.class,
          ServeCommand.class,
          TokenCommand.class,
          DemoCommand.class,
          InitCommand.class,
          PlanFileCommands.Validate.class,
          PlanFileCommands.Render.class,
          DiffCommand.class,
          CatalogCommands.Drivers.class,
          CatalogCommands.Schema.class,
          CatalogCommands.Completion.class);

  private final Map<String, String> environment;

  private Main(Map<String, String> environment) {
    this.environment = environment;
  }

  public static void main(String[] args) {
    PrintWriter out = new PrintWriter(System.out, true, UTF_8);
    PrintWriter err = new PrintWriter(System.err, true, UTF_8);
    // For an Error the JVM would exit with 1, which a script takes to mean "refused" or "not
    // active".
    Thread.currentThread()
        .setUncaughtExceptionHandler(
            (thread, thrown) -> {
              thrown.printStackTrace(err);
              System.exit(Exit.COULD_NOT_RUN.code());
            });
    Optional<String> garbled = findUndecodable(args, System.getenv());
    garbled.ifPresent(why -> err.println(Printable.line("fenceline: " + why)));
    int code =
        garbled.isPresent() ? Exit.COULD_NOT_RUN.code() : run(System.getenv(), out, err, args);
    releaseHttpClients();
    System.exit(code);
  }

  /**
   * Stops the HTTP clients' selector threads. The JVM would otherwise wait 300 ms for them when it
   * exits, and Java 17 has no way to close a client.
   */
  private static void releaseHttpClients() {
    Thread.getAllStackTraces().keySet().stream()
        .filter(
            thread ->
                thread.getName().startsWith("HttpClient-")
                    && thread.getName().endsWith("-SelectorManager"))
        .forEach(Thread::interrupt);
  }

  /**
   * Names the first argument or FENCELINE_ variable that Java could not decode in this locale. It
   * does not quote the value, which may be a secret.
   */
  private static Optional<String> findUndecodable(String[] args, Map<String, String> environment) {
    Map<String, String> inputs = new LinkedHashMap<>();
    for (int i = 0; i < args.length; i++) {
      inputs.put("argument " + (i + 1), args[i]);
    }
    environment.keySet().stream()
        .filter(name -> name.startsWith("FENCELINE_"))
        .forEach(name -> inputs.put(name, environment.get(name)));
    return inputs.entrySet().stream()
        .flatMap(
            input ->
                ProcessText.whyNotReceived(input.getValue())
                    .map(why -> input.getKey() + " " + why)
                    .stream())
        .findFirst();
  }

  /** Runs one command, and returns its exit code. */
  public static int run(
      Map<String, String> environment, PrintWriter out, PrintWriter err, String... args) {
    String[] words = args.length == 0 ? new String[] {"--help"} : args;
    List<Class<?>> commands = commandsToLoad(words[0]);
    var preloaded =
        CompletableFuture.runAsync(() -> preload(commands), task -> new Thread(task).start());
    CommandLine line = parser(environment, commands);
    // Wait before running the command: two threads that initialise one library can deadlock.
    preloaded.join();
    try {
      int code = line.setOut(out).setErr(err).execute(words);
      return QueryCommands.Lease.exitCode(code, List.of(args));
    } finally {
      out.flush();
      err.flush();
    }
  }

  /** Loads a short command's libraries, on another core while its parser is being set up. */
  private static void preload(List<Class<?>> commands) {
    Class<?> command = commands.size() == 1 ? commands.get(0) : Main.class;
    if (PlanFileCommands.OnPlanFiles.class.isAssignableFrom(command)) {
      PlanReader.warmUp();
    } else if (ClientCommand.class.isAssignableFrom(command)) {
      Json.MAPPER.readTree("{}");
    }
  }

  static CommandLine parser(Map<String, String> environment) {
    return parser(environment, COMMANDS);
  }

  private static CommandLine parser(Map<String, String> environment, List<Class<?>> commands) {
    CommandLine line = new CommandLine(new Main(environment));
    commands.forEach(line::addSubcommand);
    return Converters.register(line)
        // A reason may start with "@", which picocli would take for a file of arguments.
        .setExpandAtFiles(false)
        .setParameterExceptionHandler(Main::onUsageError)
        .setExecutionExceptionHandler(Main::onFailure);
  }

  /**
   * Only the named command, since setting up picocli for all of them takes longer than most take to
   * run. Help, completion and a misspelt name need them all.
   */
  private static List<Class<?>> commandsToLoad(String name) {
    return COMMANDS.stream()
        .filter(
            command ->
                command != CatalogCommands.Completion.class
                    && command.getAnnotation(Command.class).name().equals(name))
        .findFirst()
        .<List<Class<?>>>map(List::of)
        .orElse(COMMANDS);
  }

  /** The environment that a command was started with. */
  static Map<String, String> environment(CommandSpec command) {
    return ((Main) command.root().userObject()).environment;
  }

  private static int onUsageError(ParameterException mistake, String[] args) {
    CommandLine command = mistake.getCommandLine();
    String name = command.getCommandSpec().qualifiedName();
    String hint = "see " + name + " --help";
    if (mistake instanceof UnmatchedArgumentException unknown
        && !unknown.getSuggestions().isEmpty()) {
      hint = "did you mean " + unknown.getSuggestions().get(0) + "?";
    }
    command.getErr().println(Printable.line(name + ": " + mistake.getMessage() + "; " + hint));
    return Exit.COULD_NOT_RUN.code();
  }

  private static int onFailure(Exception thrown, CommandLine command, ParseResult parsed) {
    if (thrown instanceof UserException) {
      String name = command.getCommandSpec().qualifiedName();
      command.getErr().println(Printable.line(name + ": " + thrown.getMessage()));
    } else {
      thrown.printStackTrace(command.getErr());
    }
    return Exit.COULD_NOT_RUN.code();
  }

  /** Reads the jar's manifest. */
  static final class Version implements IVersionProvider {
    @Override
    public String[] getVersion() {
      String version = Main.class.getPackage().getImplementationVersion();
      return new String[] {"fenceline " + Objects.requireNonNullElse(version, "(not packaged)")};
    }
  }
}
