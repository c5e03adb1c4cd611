package io.fenceline.drivers.postgres;

import static io.fenceline.drivers.TestHost.call;
import static io.fenceline.drivers.postgres.PostgresSites.demote;
import static io.fenceline.drivers.postgres.PostgresSites.device;
import static io.fenceline.drivers.postgres.PostgresSites.done;
import static io.fenceline.drivers.postgres.PostgresSites.following;
import static org.assertj.core.api.Assertions.assertThat;

import io.fenceline.driver.Call;
import io.fenceline.driver.FenceState;
import io.fenceline.driver.Outcome;
import io.fenceline.drivers.LockWaiter;
import io.fenceline.testkit.postgres.PostgresServer;
import io.fenceline.testkit.postgres.ServerLocation;
import java.util.concurrent.Callable;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** Calls that overlap, or that arrive after a later one. */
class LateCallsTest {
  @AutoClose
  private final PostgresServer server = PostgresServer.primary(ServerLocation.loopback());

  private final PostgresDevice device = device(server);

  /** Keeps a call waiting for the lock while something else happens. */
  private Future<Outcome> delay(Callable<Outcome> late, Runnable meanwhile) {
    return new DataDirectory(server.dataDir())
        .locked(
            call().deadline(),
            () -> {
              Future<Outcome> waiting = LockWaiter.start(late);
              meanwhile.run();
              return waiting;
            });
  }

  @Test
  void aStandbyWhosePromotionHasBegunIsNotFenced() throws Exception {
    demote(device);
    Future<Outcome> promotion =
        delay(
            () -> device.unfence(call()),
            () -> {
              assertThat(device.check(call()).state()).isNotEqualTo(FenceState.FENCED);
              // The promotion goes on once it has given up on the lock.
              done(device.fence(call()));
            });
    done(promotion.get());
    done(device.start(call()));
    assertThat(server.isStandby()).isTrue();
  }

  @Test
  void aPromotionFromBeforeAFenceIsRefusedUntilTheNodeRestarts() {
    demote(device);
    Call older =
        new Call("erp", "dc1", "db", call().generation() - 1, call().deadline(), null, null);
    assertThat(device.unfence(older).detail())
        .contains("fenced at generation 7", "fenceline release erp");
    assertThat(server.isStandby()).isTrue();
    assertThat(done(device(server).unfence(older))).isEqualTo("promoted");
  }

  @Test
  void aPermitDoesNotPutBackAGateThatWasRemovedWhileItWaited() throws Exception {
    done(device.installGate(call()));
    done(delay(() -> device.permitPrimary(call()), () -> done(device.removeGate(call()))).get());
    assertThat(server.permits()).isEmpty();
  }

  @Test
  void aCatchUpDoesNotRedirectAServerThatWasPromotedAndFencedWhileItWaited() {
    try (PostgresServer standby = server.newStandby(ServerLocation.loopback())) {
      standby.stop("fast");
      standby.append("postgresql.auto.conf", "primary_conninfo = ''");
      standby.start();
      server.query("create table missed as select 1");
      demote(device);
      PostgresDevice overtaking = device(standby);
      PostgresInstance instance = PostgresSites.instance(standby);
      AtomicBoolean firstChange = new AtomicBoolean(true);
      Outcome outcome =
          new StandbyCatchUp(
                  instance,
                  new ServerRole(instance, new PostgresStartGate(instance, () -> false)),
                  following(server),
                  WalPosition.parse(device.position(call()).orElseThrow()),
                  change -> {
                    if (firstChange.getAndSet(false)) {
                      done(overtaking.unfence(call()));
                      demote(overtaking);
                    }
                    return change.get();
                  })
              .run();
      assertThat(outcome.kind()).as(outcome.detail()).isEqualTo(Outcome.Kind.DIVERGED);
      assertThat(standby.query("show primary_conninfo")).isEmpty();
    }
  }
}
