package locksim;

import java.io.OutputStream;
import java.io.PrintStream;

/** One run of one member of an ensemble: what its threads and sockets belong to. */
public final class Machine {
    /** While this is set, the machine's threads do not run. */
    public boolean frozen;
    /** While this is set, nothing passes between the machine and the others. */
    public boolean isolated;
    boolean dead;

    /** Starts the machine's first thread. */
    public void boot(Runnable main) {
        Scheduler.spawn(this, main);
    }

    /** Closes the machine's sockets and ends its threads, as kill -9 would. */
    public void kill() {
        dead = true;
        frozen = false;
        // ZooKeeper would log each thread's end as a severe error.
        PrintStream log = System.err;
        System.setErr(new PrintStream(OutputStream.nullOutputStream()));
        Scheduler.run();
        System.setErr(log);
    }
}
