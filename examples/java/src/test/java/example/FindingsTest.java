package example;

import static org.junit.jupiter.api.Assertions.assertEquals;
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
        assertFindings(CuratorMutex.class, "zookeeper", "curator", "false-answer:acquire", "unsent-release:release");
    }

    @Test
    void curatorReadWriteLock() {
        assertFindings(CuratorReadWrite.class, "zookeeper", "curator-read-write", "unsent-release:release");
    }

    @Test
    void redisson() {
        assertFindings(RedissonWatchdog.class, "redis", "redisson", "orphan:acquire:EVAL", "blind-renewal:acquire:EVAL");
    }

    @Test
    void redissonReplicated() {
        assertFindings(RedissonReplicated.class, "redis", "redisson-replicated", "repeated-acquire:acquire:EVAL", "orphan:acquire:EVAL");
    }

    @Test
    void jetcd() {
        assertFindings(JetcdLock.class, "etcd", "jetcd", "unnoticed-loss");
    }

    @Test
    void springJdbc() {
        assertFindings(SpringJdbc.class, "postgres", "spring-jdbc", "client-clock", "open-transaction");
    }

    /** The saved seeds are replayed first, so the check fails on them and does not search. */
    private static void assertFindings(Class<?> adapter, String server, String name, String... ids) {
        Search search = Search.on(server).regressions(Path.of("seeds", name)).cases(1).workers(1);
        String story = assertThrows(AssertionError.class, () -> Locksim.check(adapter, search)).getMessage();
        assertEquals(Set.of(ids), ID.matcher(story).results().map(id -> id.group(1)).collect(Collectors.toSet()), story);
    }
}
