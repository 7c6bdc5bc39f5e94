# Each mutant that no search should kill, and why it breaks no promise. The reasons are
# model-labelled: a model argued each from the code. The benchmark's report holds this list to its results.

"db/row.go:try:drop-if:1": It runs on the fenced recipe, where the condition is always true.
"etcd/cas.go:grant:drop-if:1": It runs on the fenced recipe, where the condition is always true.
"zookeeper/queue.go:claim:drop-if:2": It runs on the fenced recipe, where the condition is always true.
"redis/key.go:connect:drop-if:1": It runs on one server, where the condition is always false.
"redis/key.go:counter:drop-if:1": It runs on one server, where the condition is always false.

"db/row.go:deleteIfExpired:drop-conjunct:1": It also deletes other locks' rows, but only expired ones, which any waiter for those locks may delete.
"db/row.go:renewRow:drop-conjunct:1": The owner is drawn at random for each try, so it names at most one row without the lock's name.
"db/row.go:deleteRow:drop-conjunct:1": The owner is drawn at random for each try, so it names at most one row without the lock's name.

"etcd/cas.go:ensureLease:drop-if:1": Each try asks for a new lease. The last try lost, so its lease has no key, and it is left to run out.
"etcd/cas.go:revokeLater:drop-if:1": It asks to revoke lease 0, which never exists. The answer is "not found", which ends the clean-up.
"etcd/cas.go:Acquire:drop-if:2": Each failed try opens another watch from its own revision, which misses nothing. They all end with the call.
"etcd/cas.go:Acquire:drop-if:4": Each deletion opens another watch, from the revision of the try that follows it.
"etcd/cas.go:Acquire:drop-call:2": The last try lost, so the lease has no key, and it is left to run out.

"zookeeper/directory.go:join:drop-if:1": It waits for a connection past the end of its context. That breaks only deadline, which no ZooKeeper recipe promises.

# These drop a clean-up after a call with no answer. What it would have removed expires within a TTL, which handover allows after trouble.
"db/row.go:try:drop-call:1": &expires A lock that nobody holds is freed by its expiry, and not sooner.
"db/row.go:Release:drop-call:1": *expires
"etcd/cas.go:Acquire:drop-call:1": *expires
"etcd/cas.go:Release:drop-call:1": *expires
"redis/key.go:removeOrphans:drop-if:1": *expires
"redis/nx.go:Acquire:drop-call:1": *expires
"redis/nx.go:Release:drop-call:1": *expires
"redis/reentrant.go:Acquire:drop-call:1": *expires
"redis/reentrant.go:Release:drop-call:1": *expires

"etcd/cas.go:Acquire:drop-if:3": &unknown A wait that ends tries once more, and returns the context's error and not ErrBusy. That claims less.
"redis/reentrant.go:Acquire:drop-if:2": *unknown

"redis/local_lease.go:extend:drop-if:1": It follows a renewal that succeeded, so the key does last until the new deadline.
"redis/local_lease.go:keepAlive:drop-call:1": The lease still ends at its deadline. Only a server's fault takes the key sooner, and notice allows a TTL after that.
"redis/reentrant.go:startWatchdog:drop-if:1": The grant's Until still ends the holder's belief, and only Renew moves that.
"redis/reentrant.go:startWatchdog:move-clock:1": The reading only times the watchdog's next renewal, and is in no grant.
"redis/reentrant.go:releaseScript:split-script:1": Only the announcement can be lost, and waiters also wake at the holder's expiry.
"redis/reentrant.go:Release:swap:1": &renews A renewal may run during the release, but it checks the owner, and the renewals stop when the release returns.
"redis/watchdog.go:Release:swap:1": *renews

"zookeeper/directory.go:deleteLater:drop-if:1": The clean-up's first call waits for a connection or fails, and it is tried again as before.
"zookeeper/queue.go:Release:drop-if:1": It guards against a release with no hold, which no worker makes.
"zookeeper/directory.go:blocker:drop-if:1": >-
  It guards against a listing on a later session. Each listing is asked for as soon as an answer or an event of the
  contender's own session comes. The recipe's client has one address, so it fails its unsent calls before every dial,
  and a new session takes two dials.
