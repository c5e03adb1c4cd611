package io.fenceline.plans.git;

import io.fenceline.plans.signature.SignerKeyFiles;
import io.soabase.recordbuilder.core.RecordBuilder;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.stream.Collectors;
import org.eclipse.jgit.lib.Constants;
import org.eclipse.jgit.lib.Repository;
import org.jspecify.annotations.Nullable;

/**
 * Where the plans are, and the credentials for fetching them. Files that hold secrets are read at
 * each fetch.
 *
 * @param repo a directory, or an https, http, ssh, scp-style or file URL
 * @param path the folder that holds plans/ and policies/; empty for the root
 * @param cacheDir where a remote repository is mirrored; one for each process
 * @param username goes with the token; by default the URL's, or else "git"
 * @param caFile PEM certificates to trust for HTTPS, in place of the JVM's
 * @param timeout the bound on one fetch
 * @param signers who may sign commits, if they must be signed
 */
@RecordBuilder
public record GitOptions(
    String repo,
    String branch,
    String path,
    Path cacheDir,
    @Nullable String username,
    @Nullable Path tokenFile,
    @Nullable Path caFile,
    @Nullable Path sshKeyFile,
    @Nullable Path knownHostsFile,
    Duration timeout,
    SignerKeyFiles signers)
    implements GitOptionsBuilder.With {
  public GitOptions {
    if (!Repository.isValidRefName(Constants.R_HEADS + branch)) {
      throw new IllegalArgumentException("--branch is not a valid branch name");
    }
    path = folder(path);
  }

  /** A {@code --path} as Git spells it. */
  public static String folder(String given) {
    String path =
        Arrays.stream(given.split("/"))
            .filter(part -> !part.isEmpty() && !part.equals("."))
            .collect(Collectors.joining("/"));
    if (("/" + path + "/").contains("/../")) {
      throw new IllegalArgumentException("--path must stay inside the repository");
    }
    return path;
  }

  /** No credentials, and a minute for each fetch. */
  public static GitOptions of(String repo, String branch, String path, Path cacheDir) {
    return new GitOptions(
        repo,
        branch,
        path,
        cacheDir,
        null,
        null,
        null,
        null,
        null,
        Duration.ofMinutes(1),
        SignerKeyFiles.NONE);
  }

  public GitOptions withToken(@Nullable String user, @Nullable Path token) {
    return withUsername(user).withTokenFile(token);
  }

  public GitOptions withSsh(@Nullable Path key, @Nullable Path knownHosts) {
    return withSshKeyFile(key).withKnownHostsFile(knownHosts);
  }

  /** The repository without any credentials that its URL holds: safe to log. */
  public String displayRepo() {
    return repo.replaceFirst("(?s)://.*@", "://").replaceFirst("(?s)\\?.*", "");
  }

  @Override
  public String toString() {
    return displayRepo() + " (branch " + branch + ")";
  }
}
