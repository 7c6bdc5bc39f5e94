package io.github.locksim.locksim;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;

/** Runs the simrun command, and turns its exit status into a test's outcome. */
record Simrun(String program) {
    private static final int BROKEN = 1;

    static Simrun find() {
        String named = System.getenv().getOrDefault("LOCKSIM_SIMRUN", "");
        return new Simrun(named.isEmpty() ? "simrun" : named);
    }

    /** Returns only on a pass. simrun's standard input stays open meanwhile, and it stops when that closes. */
    void run(List<String> arguments) {
        Process process = start(arguments);
        // A read cannot be interrupted, so it is left to another thread.
        FutureTask<byte[]> output = new FutureTask<>(process.getInputStream()::readAllBytes);
        new Thread(output, "locksim-output").start();
        try {
            String story = new String(output.get(), UTF_8);
            judge(process.waitFor(), story);
        } catch (InterruptedException e) {
            stop(process);
            Thread.currentThread().interrupt();
            throw new IllegalStateException("the check was interrupted", e);
        } catch (ExecutionException e) {
            stop(process);
            throw new IllegalStateException("cannot read simrun's output", e);
        }
    }

    private Process start(List<String> arguments) {
        List<String> command = new ArrayList<>(List.of(program));
        command.addAll(arguments);
        try {
            return new ProcessBuilder(command).redirectErrorStream(true).start();
        } catch (IOException e) {
            throw new IllegalStateException(
                    "cannot run " + program + ". Download it from "
                            + "https://github.com/locksim/locksim/releases, or run `go install "
                            + "github.com/locksim/locksim/cmd/simrun@latest`, and put it on PATH "
                            + "or name it in LOCKSIM_SIMRUN",
                    e);
        }
    }

    private static void judge(int status, String story) {
        if (status == BROKEN) {
            throw new AssertionError("the lock broke a promise\n" + story);
        }
        if (status != 0) {
            throw new IllegalStateException("simrun ended with status " + status + "\n" + story);
        }
        System.out.print(story);
    }

    private static void stop(Process process) {
        try {
            process.getOutputStream().close();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        process.onExit().join();
    }
}
