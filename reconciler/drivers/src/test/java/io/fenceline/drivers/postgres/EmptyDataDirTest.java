package io.fenceline.drivers.postgres;

import static io.fenceline.drivers.TestHost.call;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.fenceline.driver.FenceState;
import io.fenceline.driver.Reading;
import io.fenceline.driver.Settings;
import io.fenceline.drivers.support.HostFiles;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** When a directory with no cluster in it may be built in. The host's /etc is a temporary one. */
class EmptyDataDirTest {
  @TempDir private Path host;

  private EmptyDataDir at(String dataDir) {
    Settings values =
        new Settings(Map.of("data_dir", host.resolve(dataDir).toString(), "port", 54_329));
    return new EmptyDataDir(new PostgresSettings(values), host.resolve("etc"));
  }

  private void write(String file, String text) throws IOException {
    Files.createDirectories(host.resolve(file).getParent());
    Files.writeString(host.resolve(file), text);
  }

  private void assertRefused(String dataDir, String reason) {
    Reading reading = at(dataDir).read();
    assertThat(reading.state()).isEqualTo(FenceState.UNKNOWN);
    assertThat(reading.qualifier()).isNull();
    assertThat(reading.detail()).contains(reason);
    DataDirectory directory = new DataDirectory(host.resolve(dataDir));
    assertThatThrownBy(() -> at(dataDir).seal(new PostgresPrograms(directory), call().deadline()))
        .hasMessageContaining(reason);
    assertThat(directory.has(DataDirectory.PG_VERSION)).isFalse();
  }

  @Test
  void refusesWhereADiskShouldBeMounted() throws IOException {
    write("the disk/note", "");
    write("srv/note", "");
    assertThat(at("the disk/data").read().qualifier()).isEqualTo(Reading.Qualifier.EMPTY);

    write("etc/fstab", "# none\nUUID=1 / ext4\nUUID=2 " + host + "/the\\040disk xfs noauto 0 2\n");
    assertRefused("the disk/data", "mount " + host + "/the disk");
    assertThat(at("srv/data").read().qualifier()).isEqualTo(Reading.Qualifier.EMPTY);

    write("etc/systemd/system/srv.mount", "[Mount]\nWhat=/dev/sdb\nWhere=" + host + "/srv\n");
    assertRefused("srv/data", "is not mounted");
  }

  @Test
  void refusesWhatLooksLikeAMountPointOrIsASystemDirectory() throws IOException {
    assertThat(at("/etc/fenceline-no-such-directory").read().detail())
        .contains("is a system directory");
    Files.createDirectories(host.resolve("bare"));
    if (HostFiles.nodeIsRoot()) {
      assertRefused("bare", "like a mount point without its disk");
      assertRefused("bare/data", "like a mount point without its disk");
    }
  }

  @Test
  void refusesWhereThereIsDataOrALinkLeadsNowhere() throws IOException {
    write("damaged/global/pg_control", "");
    assertRefused("damaged", "it is not empty");

    write("wal/000000010000000000000001", "");
    Files.createDirectories(host.resolve("emptied"));
    Files.createSymbolicLink(host.resolve("emptied/pg_wal"), host.resolve("wal"));
    assertRefused("emptied", "pg_wal");

    Files.createSymbolicLink(host.resolve("link"), host.resolve("unmounted/data"));
    assertRefused("link", "is its disk mounted?");
  }

  @Test
  void findsTheDebianClusterOfAMissingDirectoryAndNoticesAWrongPath() throws IOException {
    String config = "etc/postgresql/16/main/postgresql.conf";
    write(config, "data_directory = '" + host + "/main'\nport = 54329\n");
    assertThat(at("main").debianVersion()).contains("16");
    assertThat(at("main").ownConfig()).contains(host.resolve(config));

    write("main/PG_VERSION", "16\n");
    assertRefused("mian", "its data is in " + host + "/main");
  }

  @Test
  void refusesACopyThatDoesNotFit() {
    DataDirectory directory = new DataDirectory(host.resolve("data"));
    PostgresInstance instance =
        PostgresInstance.of(at("data").settings().values(), PostgresSites.HOST, List.of());
    BaseBackup backup = new BaseBackup(instance, directory, directory);
    long most = host.toFile().getUsableSpace() * 2 / 3;

    backup.requireRoom(new OwnerData(most, List.of()), Map.of());
    assertThatThrownBy(() -> backup.requireRoom(new OwnerData(most, List.of()), Map.of(host, most)))
        .hasMessageContaining("keeps the old data there")
        .hasMessageContaining("with.keep_dir");
  }
}
