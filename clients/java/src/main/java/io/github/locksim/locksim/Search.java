package io.github.locksim.locksim;

import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** The servers and options of a check. Each method gives the flag of {@code simrun run} with its name. */
public final class Search {
    private final List<String> flags = new ArrayList<>();
    private Optional<Path> regressions = Optional.empty();

    private Search() {}

    /** Searches with one server for each name: redis, valkey, zookeeper, etcd, postgres or mysql. */
    public static Search on(String... servers) {
        Search search = new Search();
        for (String server : servers) {
            search.flag("server", server);
        }
        return search;
    }

    /** Runs Redis or Valkey as sentinel or cluster. {@link Node#addrs} then has the sentinels, or the nodes. */
    public Search topology(String name) {
        return flag("topology", name);
    }

    /** Runs the servers with your own settings, in their own format: one file for all, or one for each. */
    public Search serverConfig(Path... files) {
        for (Path file : files) {
            flag("server-config", file);
        }
        return this;
    }

    /** Injects only these kinds of fault. */
    public Search faults(String... kinds) {
        return flag("faults", String.join(",", kinds));
    }

    /** Runs this many cases. */
    public Search cases(int cases) {
        return flag("cases", cases);
    }

    /** Tries every combination of up to this many faults. */
    public Search depth(int depth) {
        return flag("depth", depth);
    }

    /** Searches for this long, in real time. */
    public Search time(Duration time) {
        return flag("time", time.toMillis() + "ms");
    }

    /** Tries the same cases in each run. */
    public Search seed(long seed) {
        return flag("seed", seed);
    }

    /** Stops at the first broken promise. */
    public Search first() {
        return flag("first", true);
    }

    /** Reports the findings with these ids, but does not fail on them. */
    public Search accept(String... ids) {
        for (String id : ids) {
            flag("accept", id);
        }
        return this;
    }

    /** Runs on real time, as a system other than Linux must. */
    public Search wallClock() {
        return flag("clock", "wall");
    }

    /** Runs this many cases at once. */
    public Search workers(int workers) {
        return flag("workers", workers);
    }

    /** Keeps the saved schedules in this folder, and not in {@code src/test/locksim/ADAPTER}. */
    public Search regressions(Path folder) {
        regressions = Optional.of(folder);
        return this;
    }

    private Search flag(String name, Object value) {
        flags.add("--" + name + "=" + value);
        return this;
    }

    /** Returns simrun's arguments. */
    List<String> arguments(Class<?> adapter) {
        Path output = Path.of("target", "locksim", adapter.getName());
        Path saved = regressions.orElse(Path.of("src", "test", "locksim", adapter.getSimpleName()));
        List<String> arguments = new ArrayList<>(List.of(
                "run",
                "--exec=" + JavaCommand.of(adapter, output),
                "--regressions=" + saved,
                "--out=" + output,
                "--until-stdin-closes"));
        arguments.addAll(flags);
        return arguments;
    }
}
