package example;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;

import io.github.locksim.locksim.Locksim;
import io.github.locksim.locksim.Search;
import java.nio.file.Path;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;

/** Holds each library to the findings that docs/java.md lists. */
class FindingsTest {
    private static final Pattern ID = Pattern.compile("(?m)^ +id +(\\S+)$");

    @Test
    void curatorMutex() {
        assertFindings(
                CuratorMutex.class,
                seeds("zookeeper", "curator"),
                "false-answer:acquire",
                "unsent-release:release",
                "orphan:acquire:create");
    }

    @Test
    void curatorReadWriteLock() {
        Search search = seeds("zookeeper", "curator-read-write");
        assertFindings(CuratorReadWrite.class, search, "unsent-release:release", "orphan:acquire:create");
    }

    @Test
    void redisson() {
        assertFindings(
                RedissonWatchdog.class,
                seeds("redis", "redisson"),
                "orphan:acquire:EVAL",
                "unsent-release:release",
                "blind-renewal:acquire:EVAL");
    }

    @Test
    void redissonReplicated() {
        assertFindings(
                RedissonReplicated.class,
                seeds("redis", "redisson-replicated"),
                "repeated-acquire:acquire:EVAL",
                "orphan:acquire:EVAL",
                "blind-renewal:acquire:EVAL");
    }

    @Test
    void redissonFenced() {
        Search search = seeds("redis", "redisson-fenced");
        assertFindings(RedissonFenced.class, search, "orphan:acquire:EVAL", "unsent-release:release");
    }

    @Test
    void jetcd() {
        assertFindings(JetcdLock.class, seeds("etcd", "jetcd"), "unnoticed-loss", "name-clash:acquire");
    }

    @Test
    void springJdbc() {
        assertFindings(SpringJdbc.class, seeds("postgres", "spring-jdbc"), "client-clock", "open-transaction");
    }

    private static Search seeds(String server, String adapter) {
        return Search.on(server).regressions(Path.of("seeds", adapter)).cases(1).workers(1);
    }

    /** The saved seeds are replayed first, so the check fails on them and does not search. */
    private static void assertFindings(Class<?> adapter, Search search, String... ids) {
        String story = assertThrows(AssertionError.class, () -> Locksim.check(adapter, search))
                .getMessage();
        assertEquals(
                Set.of(ids), ID.matcher(story).results().map(id -> id.group(1)).collect(Collectors.toSet()), story);
        assertFalse(story.contains("most likely"), story);
    }
}
