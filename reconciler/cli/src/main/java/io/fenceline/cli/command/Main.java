package io.fenceline.cli.command;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.fenceline.cli.view.Exit;
import io.fenceline.support.Printable;
import io.fenceline.support.ProcessInput;
import io.fenceline.support.UserException;
import java.io.PrintWriter;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.IVersionProvider;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.ParseResult;
import picocli.CommandLine.ScopeType;
import picocli.CommandLine.UnmatchedArgumentException;

/** The {@code fenceline} command. */
@Command(
    name = "fenceline",
    description = "Moves a stateful workload between sites without letting two sites write.",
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
          SiteLevelCommands.Prepare.class,
          PlanLevelCommands.Pause.class,
          PlanLevelCommands.Resume.class,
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
    // Left to the JVM, an Error would exit with 1, which scripts take for an answer.
    Thread.currentThread()
        .setUncaughtExceptionHandler(
            (thread, thrown) -> {
              thrown.printStackTrace(err);
              System.exit(Exit.COULD_NOT_RUN.code());
            });
    Optional<String> garbled = ProcessInput.findUndecodable(List.of(args), System.getenv());
    garbled.ifPresent(why -> err.println(Printable.line("fenceline: " + why)));
    int code =
        garbled.isPresent() ? Exit.COULD_NOT_RUN.code() : run(System.getenv(), out, err, args);
    releaseHttpClients();
    System.exit(code);
  }

  /**
   * An exiting JVM waits 300 ms for a thread in a system call, and Java 17 cannot close a client.
   */
  private static void releaseHttpClients() {
    Thread.getAllStackTraces().keySet().stream()
        .filter(
            thread ->
                thread.getName().startsWith("HttpClient-")
                    && thread.getName().endsWith("-SelectorManager"))
        .forEach(Thread::interrupt);
  }

  /** Runs one command, and returns its exit code. */
  public static int run(
      Map<String, String> environment, PrintWriter out, PrintWriter err, String... args) {
    String[] words = args.length == 0 ? new String[] {"--help"} : args;
    CommandLine line =
        LibraryPreloader.during(words[0], () -> parser(environment, commandsToLoad(words[0])));
    try {
      int code = line.setOut(out).setErr(err).execute(words);
      return QueryCommands.Lease.exitCode(code, List.of(args));
    } finally {
      out.flush();
      err.flush();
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

  /** Setting up every command takes longer than most take to run. */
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
    return command.root().userObject() instanceof Main main ? main.environment : Map.of();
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
