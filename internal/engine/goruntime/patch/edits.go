package patch

// edits hook the files in _src into Go's own. No edit adds a line, so stack traces keep their numbers.
var edits = [][]edit{turnEdits, pointEdits, clockEdits, randomEdits, syncEdits, hostEdits, networkEdits}

// turnEdits let one goroutine of a case run at a time, and keep each on its node.
var turnEdits = []edit{
	after("runtime/runtime2.go", "bubble  *synctestBubble", "; sim simG"),
	after("runtime/runtime2.go", "var waitReasonStrings = [...]string{",
		`waitReasonSimTurn: "its turn", waitReasonSimMutex: "sync.Mutex", waitReasonSimOutside: "outside the bubble",`),
	after("runtime/runtime2.go", "var isIdleInSynctest = [len(waitReasonStrings)]bool{",
		"waitReasonSimTurn: true, waitReasonSimMutex: true, waitReasonSimOutside: true,"),
	after("runtime/synctest.go", "type synctestBubble struct {", "sim *simCase"),
	entry("runtime/synctest.go", "(bubble *synctestBubble) maybeWakeLocked",
		"if bubble.sim != nil { if next, idle := bubble.sim.pick(); !idle { return next } }"),
	entry("runtime/proc.go", "ready", "if simReady(gp) { return }"),
	every("runtime/proc.go", "runqput(mp.p.ptr(), gp, next)",
		"here := simRunsNext(mp, gp); runqput(mp.p.ptr(), gp, next); if here { releasem(mp); return }"),
	entry("runtime/proc.go", "newproc", "if SimInCase() { simGo(fn, sys.GetCallerPC()); return }"),
	entry("runtime/proc.go", "Gosched", "if SimInCase() { simGosched(); return }"),
	entry("runtime/proc.go", "gopark", "reason = simPark(reason)"),
	// This test is inline because a call could be preempted, and the collector's workers must not be as they wake.
	after("runtime/proc.go", "mcall(park_m)", "; if gp.sim.doomed { simExit() }"),
	after("runtime/proc.go", "newg.bubble = callergp.bubble", "; newg.sim.node = simNodeOf(callergp)"),
	after("runtime/proc.go", "gp.bubble = nil", "; gp.sim = simG{}"),
	every("runtime/mgc.go", "Gosched()", "mcall(gosched_m)"), // the collector keeps the turn
	entry("runtime/sema.go", "sync_runtime_SemacquireWaitGroup", "if SimInCase() { getg().sim.semaphore = addr }"),
	entry("context/context.go", "AfterFunc", "f = simBind(f)"),
}

// pointEdits mark where a goroutine may lose its turn, and where a pause may begin.
var pointEdits = []edit{
	entry("runtime/chan.go", "chansend", "simPausePoint()"),
	entry("runtime/chan.go", "chanrecv", "simPausePoint()"),
	entry("runtime/chan.go", "closechan", "if SimInCase() { simPoint(); defer simPoint() }"),
	after("runtime/chan.go", "chansend(c, elem, true, sys.GetCallerPC())", "; simPoint()"),
	entry("runtime/select.go", "selectgo", "simPausePoint()"),
	entry("runtime/time.go", "timeSleep", "simPausePoint()"),
	entry("sync/waitgroup.go", "(wg *WaitGroup) Wait", "simPausePoint()"),
	// Only a process's first case runs its lazy set-up, so that has no points.
	entry("sync/once.go", "(o *Once) doSlow", "if simInCase() { simShield(1); defer simShield(-1) }"),
}

// clockEdits give each node its wall clock, its zone and its timers.
var clockEdits = []edit{
	entry("runtime/time.go", "time_runtimeNow", "if SimInCase() { return simNow() }"),
	every("time/time.go", "mono -= startNano", "if !runtimeIsBubbled() { mono -= startNano }"),
	after("time/zoneinfo.go", "if l == &localLoc {", "if zone := simZone(); zone != nil { return zone }"),
	after("runtime/time.go", "type timer struct {", "sim simTimer"),
	entry("runtime/time.go", "(t *timer) modify", "if t.isFake { t.sim = simTimer{node: simNodeOf(getg()), key: simOrder()} }"),
	after("runtime/time.go", "gp.bubble = bubble", "; f = simFire(t, f)"),
	after("runtime/time.go", "gp.bubble = nil", "; gp.sim.node = nil"),
}

// randomEdits take every choice from the seed. Hashes are fixed for the whole process,
// because a case also ranges over maps that were made before it.
var randomEdits = []edit{
	every("runtime/select.go", "cheaprandn(", "simChoose("),
	every("runtime/time.go", "t.rand = cheaprand()", "t.rand = simTieBreak(t)"),
	entry("runtime/rand.go", "maps_rand", "if SimInCase() { return simMapStart() }"),
	// The compiler seeds some maps itself, so it is the reads that change. The second edit restores the writes.
	every("internal/runtime/maps/*.go", ".seed", ".seed*0"),
	every("internal/runtime/maps/*.go", ".seed*0 =", ".seed ="),
	every(hashKeyFiles, "hashkey[i] = uintptr(bootstrapRand())", "hashkey[i] = uintptr("+fixedHashKey+")"),
	every(hashKeyFiles, "key[i] = bootstrapRand()", "key[i] = "+fixedHashKey),
	every("internal/sync/hashtriemap.go", "uintptr(runtime_rand())", "0"),
	every("math/rand/rand.go math/rand/v2/rand.go hash/maphash/*.go", "runtime_rand runtime.rand", "runtime_rand runtime.simRandom"),
	entry("math/rand/rand.go", "globalRand", "if r := simGlobal(); r != nil { return r }"),
}

const (
	hashKeyFiles = "runtime/alg.go internal/runtime/maps/*.go" // in Go 1.26, and from 1.27
	fixedHashKey = "uint64(2*i+1) * 0xd1342543de82ef95"
)

// syncEdits make a wait for a mutex durable, and keep a case's values out of pools.
var syncEdits = []edit{
	entry("sync/mutex.go", "(m *Mutex) Lock", "if simInCase() { m.simClaim(true) }"),
	entry("sync/mutex.go", "(m *Mutex) Unlock", "if simInCase() { defer m.simDrop() }"),
	every("sync/mutex.go sync/rwmutex.go", "Lock() bool {", "Lock() (locked bool) {"),
	entry("sync/mutex.go", "(m *Mutex) TryLock",
		"if simInCase() { if !m.simClaim(false) { return false }; defer m.simDropUnless(&locked) }"),
	every("sync/rwmutex.go", "rw.w.", "rw.w.mu."), // an RWMutex is claimed once, and not again through its Mutex
	entry("sync/rwmutex.go", "(rw *RWMutex) Lock", "if simInCase() { rw.simClaim(true) }"),
	entry("sync/rwmutex.go", "(rw *RWMutex) RLock", "if simInCase() { rw.simClaimShared(true) }"),
	entry("sync/rwmutex.go", "(rw *RWMutex) Unlock", "if simInCase() { defer rw.w.simDrop() }"),
	entry("sync/rwmutex.go", "(rw *RWMutex) RUnlock", "if simInCase() { defer rw.w.simDrop() }"),
	entry("sync/rwmutex.go", "(rw *RWMutex) TryLock",
		"if simInCase() { if !rw.simClaim(false) { return false }; defer rw.w.simDropUnless(&locked) }"),
	entry("sync/rwmutex.go", "(rw *RWMutex) TryRLock",
		"if simInCase() { if !rw.simClaimShared(false) { return false }; defer rw.w.simDropUnless(&locked) }"),
	entry("sync/pool.go", "(p *Pool) Put", "if simInCase() { return }"),
	entry("sync/pool.go", "(p *Pool) Get", "if simInCase() { return p.simNew() }"),
}

// hostEdits give each node a machine of its own.
var hostEdits = []edit{
	entry("os/sys.go", "Hostname", "if host := simNode(); host != nil { return host.Hostname(), nil }"),
	entry("os/exec.go", "Getpid", "if host := simNode(); host != nil { return host.Pid() }"),
	entry("os/env.go", "Getenv", "if value, ok := simVariable(key); ok { return value }"),
	entry("os/env.go", "LookupEnv", "if value, ok := simVariable(key); ok { return value, true }"),
	entry("runtime/debug.go", "GOMAXPROCS", "if simNodeOf(getg()) != nil { return simCPUs }"),
	entry("runtime/debug.go", "NumCPU", "if simNodeOf(getg()) != nil { return simCPUs }"),
}

// networkEdits make a node's connections simulated ones, in a real *net.TCPConn, and refuse all else.
var networkEdits = []edit{
	entry("net/sock_posix.go", "socket", "if simNode() != nil { return simSocket(ctx, net, laddr, raddr) }"),
	entry("net/lookup.go", "(r *Resolver) LookupHost", "if err := simResolve(&host); err != nil { return nil, err }"),
	entry("net/lookup.go", "(r *Resolver) lookupIPAddr", "if err := simResolve(&host); err != nil { return nil, err }"),
	entry("net/lookup_unix.go", "(r *Resolver) lookupCNAME", `if err := simRefuseLookup(name); err != nil { return "", err }`),
	entry("net/lookup_unix.go", "(r *Resolver) lookupSRV", `if err := simRefuseLookup(name); err != nil { return "", nil, err }`),
	entry("net/lookup_unix.go", "(r *Resolver) lookupMX", "if err := simRefuseLookup(name); err != nil { return nil, err }"),
	entry("net/lookup_unix.go", "(r *Resolver) lookupNS", "if err := simRefuseLookup(name); err != nil { return nil, err }"),
	entry("net/lookup_unix.go", "(r *Resolver) lookupTXT", "if err := simRefuseLookup(name); err != nil { return nil, err }"),
	entry("net/lookup_unix.go", "(r *Resolver) lookupAddr", "if err := simRefuseLookup(addr); err != nil { return nil, err }"),

	after("internal/poll/fd_unix.go", "type FD struct {", "Sim SimSocket"),
	entry("internal/poll/fd_unix.go", "(fd *FD) Read", "if fd.Sim != nil { return fd.Sim.Read(p) }"),
	entry("internal/poll/fd_unix.go", "(fd *FD) Write", "if fd.Sim != nil { return fd.Sim.Write(p) }"),
	entry("internal/poll/fd_unix.go", "(fd *FD) Close", "if fd.Sim != nil { return fd.Sim.Close() }"),
	entry("internal/poll/fd_unix.go", "(fd *FD) RawRead", "if fd.Sim != nil { return fd.Sim.Raw().Read(f) }"),
	entry("internal/poll/fd_unix.go", "(fd *FD) RawWrite", "if fd.Sim != nil { return fd.Sim.Raw().Write(f) }"),
	entry("internal/poll/fd_posix.go", "(fd *FD) RawControl", "if fd.Sim != nil { return fd.Sim.Raw().Control(f) }"),
	entry("internal/poll/writev.go", "(fd *FD) Writev", "if fd.Sim != nil { return fd.simWritev(v) }"),
	entry("internal/poll/fd_poll_runtime.go", "setDeadlineImpl", "if fd.Sim != nil { return fd.simSetDeadline(t, mode) }"),
	entry("internal/poll/sockopt.go", "(fd *FD) SetsockoptInt", "if fd.Sim != nil { return nil }"),
	entry("internal/poll/sockopt.go", "(fd *FD) SetsockoptLinger", "if fd.Sim != nil { return nil }"),
}
