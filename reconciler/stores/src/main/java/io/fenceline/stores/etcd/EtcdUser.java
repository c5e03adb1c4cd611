package io.fenceline.stores.etcd;

import io.etcd.jetcd.api.AuthenticateRequest;
import io.fenceline.support.ReloadingFiles;
import io.fenceline.support.TextFile;
import io.fenceline.support.UserException;
import java.nio.file.Path;
import java.util.List;
import java.util.function.Supplier;

/** One of etcd's users. Its password may be changed in the file while the node runs. */
public record EtcdUser(String name, Path passwordFile) {
  private static final int MAX_BYTES = 4096;

  Supplier<AuthenticateRequest> request() {
    return new ReloadingFiles<>("etcd user and password", List.of(passwordFile), this::read);
  }

  private AuthenticateRequest read() {
    List<String> lines =
        TextFile.read(passwordFile, MAX_BYTES).lines().filter(line -> !line.isEmpty()).toList();
    if (lines.size() != 1) {
      throw new UserException(passwordFile + " must hold etcd's password, on one line");
    }
    return AuthenticateRequest.newBuilder().setName(name).setPassword(lines.get(0)).build();
  }
}
