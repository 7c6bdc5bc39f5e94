package example;

import io.github.locksim.locksim.BusyException;
import io.github.locksim.locksim.Declaration;
import io.github.locksim.locksim.Grant;
import io.github.locksim.locksim.Lock;
import io.github.locksim.locksim.Locksim;
import io.github.locksim.locksim.Node;
import io.github.locksim.locksim.NotHeldException;
import java.time.Duration;
import java.util.List;
import java.util.UUID;
import redis.clients.jedis.RedisClient;
import redis.clients.jedis.params.SetParams;

/** The lock of Redis's manual, on Jedis: SET NX PX with a random value, and scripts that compare it first. */
public final class JedisSetNx implements Lock.Renewable {
    private static final String IF_OWNER = "if redis.call('get', KEYS[1]) ~= ARGV[1] then return 0 end ";

    private final RedisClient redis;
    private final String key;
    private final long ttl;
    private String owner = "";

    JedisSetNx(Node node) throws Exception {
        redis = node.shared(RedisClient.class, () -> node.cleanup(RedisClient.create(node.host(), node.port())));
        key = node.lockName();
        ttl = node.ttl().toMillis();
    }

    public static void main(String[] args) {
        Locksim.serve(
                JedisSetNx::new,
                new Declaration().name("jedis").fineTtl().reliableRelease().workers(2));
    }

    @Override
    public Grant acquire(Duration timeout) throws BusyException {
        owner = UUID.randomUUID().toString();
        if (redis.set(key, owner, SetParams.setParams().nx().px(ttl)) == null) {
            throw new BusyException();
        }
        return new Grant();
    }

    @Override
    public Grant renew() throws NotHeldException {
        ifOwner("return redis.call('pexpire', KEYS[1], ARGV[2])");
        return new Grant();
    }

    @Override
    public void release() throws NotHeldException {
        ifOwner("return redis.call('del', KEYS[1])");
    }

    private void ifOwner(String script) throws NotHeldException {
        if (redis.eval(IF_OWNER + script, List.of(key), List.of(owner, Long.toString(ttl)))
                .equals(0L)) {
            throw new NotHeldException();
        }
    }
}
