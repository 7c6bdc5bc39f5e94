package example;

import com.zaxxer.hikari.HikariDataSource;
import io.github.locksim.locksim.BusyException;
import io.github.locksim.locksim.Declaration;
import io.github.locksim.locksim.Grant;
import io.github.locksim.locksim.Lock;
import io.github.locksim.locksim.Locksim;
import io.github.locksim.locksim.Node;
import io.github.locksim.locksim.NotHeldException;
import java.time.Duration;
import java.util.ConcurrentModificationException;
import javax.sql.DataSource;
import org.springframework.core.io.ClassPathResource;
import org.springframework.integration.jdbc.lock.DefaultLockRepository;
import org.springframework.integration.jdbc.lock.JdbcLockRegistry;
import org.springframework.jdbc.datasource.init.ResourceDatabasePopulator;
import org.springframework.jdbc.support.JdbcTransactionManager;

/** Spring Integration's JdbcLockRegistry, on PostgreSQL: a row for each lock, with an owner and an expiry. */
public final class SpringJdbc implements Lock.Renewable {
    private static final String SCHEMA = "org/springframework/integration/jdbc/schema-postgresql.sql";

    private final JdbcLockRegistry registry;
    private final String name;

    SpringJdbc(Node node) throws Exception {
        registry = node.shared(JdbcLockRegistry.class, () -> registry(node));
        name = node.lockName();
    }

    public static void main(String[] args) {
        Locksim.serve(
                SpringJdbc::new,
                new Declaration()
                        .name("spring-jdbc")
                        .fineTtl()
                        .releaseOnce()
                        .workers(2)
                        .setup(node ->
                                new ResourceDatabasePopulator(new ClassPathResource(SCHEMA)).execute(pool(node))));
    }

    /** Tries once. A tryLock that waits does not say when the lease that it won began. */
    @Override
    public Grant acquire(Duration timeout) throws BusyException {
        if (!registry.obtain(name).tryLock()) {
            throw new BusyException();
        }
        return new Grant();
    }

    @Override
    public Grant renew() throws NotHeldException {
        try {
            registry.renewLock(name);
        } catch (IllegalStateException e) {
            throw new NotHeldException();
        }
        return new Grant();
    }

    @Override
    public void release() throws NotHeldException {
        try {
            registry.obtain(name).unlock();
        } catch (ConcurrentModificationException e) {
            throw new NotHeldException();
        }
    }

    /** Wires the beans as an application context would. */
    private static JdbcLockRegistry registry(Node node) {
        DataSource pool = pool(node);
        DefaultLockRepository repository = new DefaultLockRepository(pool);
        repository.setTransactionManager(new JdbcTransactionManager(pool));
        repository.afterPropertiesSet();
        repository.afterSingletonsInstantiated();
        return new JdbcLockRegistry(repository, node.ttl());
    }

    private static DataSource pool(Node node) {
        HikariDataSource pool = node.cleanup(new HikariDataSource());
        pool.setJdbcUrl("jdbc:postgresql://" + node.addr() + "/postgres?sslmode=disable");
        pool.setUsername("locksim");
        pool.setMaximumPoolSize(1);
        return pool;
    }
}
