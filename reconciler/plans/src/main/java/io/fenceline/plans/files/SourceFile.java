package io.fenceline.plans.files;

import java.io.IOException;
import org.jspecify.annotations.Nullable;

/**
 * A YAML file that has not been read yet.
 *
 * @param path as it appears in error messages
 * @param version equal only for equal content, such as a Git blob id; null if there is none
 */
public record SourceFile(String path, long size, @Nullable String version, Content content) {
  public boolean isSameVersionAs(@Nullable SourceFile other) {
    return other != null && version != null && version.equals(other.version);
  }

  public boolean isUnderPolicies() {
    return path.startsWith("policies/") || path.contains("/policies/");
  }

  /** Loads the file's bytes. */
  public interface Content {
    byte[] load() throws IOException;
  }
}
